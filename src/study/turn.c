#include "turn.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "opo/io/file.h"

int turn_take(const char *folder, const char *name, const atomic_bool *cancel, struct error *err)
{
    char path[PATH_SIZE];
    const int turn =
        open(path_join(path, folder, ".%s.lock", name), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    while (turn >= 0 && !cancelled(cancel)) {
        if (flock(turn, LOCK_EX) == 0)
            return turn;
        if (errno != EINTR)
            break;
    }
    if (cancelled(cancel))
        error_set(err, "interrupted");
    else
        error_set(err, "cannot write to %s: %s", folder, strerror(errno));
    if (turn >= 0)
        close(turn);
    return -1;
}

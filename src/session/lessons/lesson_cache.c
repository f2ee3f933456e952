/* The training of lessons, kept as run folders.
 *
 * A folder is named LESSON/KEY, where the key covers all that shaped it. It is made under another
 * name, sealed with a checksum of its files, and renamed. */
#include <errno.h>
#include <fts.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "opo/session/lesson.h"

static uint64_t text_checksum(const char *text, uint64_t seed)
{
    return checksum(text, strlen(text), seed);
}

/* Anything but a regular file that can be read adds nothing. */
static uint64_t file_checksum(const char *path, uint64_t seed)
{
    struct stat status;
    struct file_map map;
    struct error ignored;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        !file_map_init(&map, path, &ignored))
        return seed;
    const uint64_t sum = checksum(map.bytes, map.size, seed);
    file_map_done(&map);
    return sum;
}

/* A command's word, or what it has in quotes, may name a file that it reads. */
static uint64_t commands_checksum(const char *text, uint64_t sum)
{
    static const char spaces[] = " \t\n";
    while (*(text += strspn(text, spaces))) {
        char word[PATH_SIZE];
        const bool quoted = *text == '"';
        const size_t length = strcspn(text += quoted, quoted ? "\"\n" : spaces);
        snprintf(word, sizeof word, "%.*s", (int)length, text);
        sum = file_checksum(word, text_checksum(word, sum));
        text += length + (quoted && text[length] == '"');
    }
    return sum;
}

/* A data set is left out: the run itself knows its data. */
static uint64_t cache_key(const struct lesson *lesson)
{
    uint64_t sum = file_checksum("/proc/self/exe", text_checksum(PACKAGE_STRING, 0));
    struct option_row row;
    for (int i = 0; option_at(settings_table, i, &row); i++) {
        char value[OPTION_TEXT_SIZE];
        option_format(&row, &lesson->settings, value, sizeof value);
        sum = text_checksum(value, sum);
        if (row.type == OPTION_PATH)
            sum = file_checksum(value, sum);
    }
    return commands_checksum(lesson->preparation.text,
                             checksum(&lesson->share, sizeof lesson->share, sum));
}

/* The seal is an empty file, named after the contents of all the others. Returns `path`. */
static char *seal_path(char *path, char *folder)
{
    uint64_t sum = 0;
    FTS *tree = fts_open((char *const[]){folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (const FTSENT *file; tree && (file = fts_read(tree));)
        if (file->fts_info == FTS_F && file->fts_statp->st_size > 0)
            sum += file_checksum(file->fts_path, text_checksum(file->fts_name, 0));
    if (tree)
        fts_close(tree);
    return path_join(path, folder, "seal-%016" PRIx64, sum);
}

struct session *lesson_session(const struct lesson *lesson, int threads, struct error *err)
{
    const bool prepared = *lesson->prepared;
    const struct session_options options = {.settings = prepared ? NULL : &lesson->settings,
                                            .folder = prepared ? lesson->prepared : NULL,
                                            .unsaved = true,
                                            .paused = true,
                                            .threads = threads,
                                            .new_files = lesson->new_files};
    char line[VALUE_SIZE];
    snprintf(line, sizeof line, "let training = %g", lesson->share);
    OWNED(session_delete) struct session *session = session_new(&options, err);
    return session && session_execute(session, line, err) ? TAKE(session) : NULL;
}

static bool is_usable(struct lesson *lesson, int threads)
{
    char seal[PATH_SIZE];
    struct error ignored;
    OWNED(session_delete)
    struct session *session = file_exists(seal_path(seal, lesson->prepared))
                                  ? lesson_session(lesson, threads, &ignored)
                                  : NULL;
    return session;
}

static bool train(const struct lesson *lesson, const struct preparation *preparation,
                  const char *folder, struct error *err)
{
    const struct session_options options = {.settings = &lesson->settings,
                                            .epoch_share = lesson->share,
                                            .folder = folder,
                                            .no_milestones = true,
                                            .paused = true,
                                            .threads = preparation->threads,
                                            .new_files = lesson->new_files};
    OWNED(script_delete)
    struct script *script = script_from_text(lesson->source, lesson->preparation.first_line,
                                             lesson->preparation.text, err);
    OWNED(session_delete) struct session *session = script ? session_new(&options, err) : NULL;
    return session &&
           script_run(script, session, preparation->interrupt, preparation->watcher,
                      preparation->context, err) &&
           session_finish(session, err);
}

/* `home` holds this lesson's one run. Whatever else is there is stale or unfinished. */
static bool renew(struct lesson *lesson, struct preparation *preparation, const char *home,
                  struct error *err)
{
    char draft[PATH_SIZE], seal[PATH_SIZE];
    preparation->trained = true;
    folder_remove(home);
    path_join(draft, home, "draft");
    if (subfolder_make(home, err) && train(lesson, preparation, draft, err) &&
        file_write(seal_path(seal, draft), "", 0, FILE_QUICK, err) &&
        (rename(draft, lesson->prepared) == 0 ||
         FAIL(err, "cannot write %s: %s", lesson->prepared, strerror(errno))))
        return true;
    folder_remove(home);
    return false;
}

/* Waits while another opo prepares the same lesson. Gives a descriptor to close, or -1. */
static int lock_home(const struct lesson *lesson, char *home, const atomic_bool *interrupt,
                     struct error *err)
{
    char lessons[PATH_SIZE], path[PATH_MAX];
    if (!folder_of_user(lessons, "XDG_CACHE_HOME", ".cache", "lessons")) {
        error_set(err, "set HOME or XDG_CACHE_HOME, to say where lessons are prepared");
        return -1;
    }
    if (lesson->number)
        path_join(home, lessons, "%s", lesson->name);
    else
        path_join(home, lessons, "file-%016" PRIx64,
                  text_checksum(realpath(lesson->name, path) ? path : lesson->name, 0));
    path_join(path, lessons, "%s.lock", strrchr(home, '/') + 1);
    return folder_make(lessons, err) ? file_lock(path, true, interrupt, err) : -1;
}

bool lesson_prepare(struct lesson *lesson, struct preparation *preparation, struct error *err)
{
    char home[PATH_SIZE];
    preparation->trained = false;
    if (!lesson->preparation.text)
        return true;
    const int lock = lock_home(lesson, home, preparation->interrupt, err);
    if (lock < 0)
        return false;
    path_join(lesson->prepared, home, "%016" PRIx64, cache_key(lesson));
    const bool ok =
        is_usable(lesson, preparation->threads) || renew(lesson, preparation, home, err);
    close(lock);
    return ok;
}

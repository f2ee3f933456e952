#include "inverse_inputs.h"

#include <string.h>

#include "opo/decide/decision.h"
#include "opo/inverse/integer.h"
#include "opo/io/file.h"

static const char prefix[] = "example:";

struct problem *inverse_problem_load(const char *operand, const struct example **example,
                                     struct error *err)
{
    *example = NULL;
    if (path_has_extension(operand, ".csv"))
        return FAIL_NULL(err, "%s: the problem comes first, and only a JSON one has unknowns",
                         operand);
    if (strncmp(operand, prefix, strlen(prefix)) != 0) {
        OWNED(decision_delete)
        struct decision_problem *file =
            decision_load(&(struct decision_request){operand, .once = true}, err);
        if (file && !file->programme)
            error_set(err, "%s: there are no unknowns; only a JSON problem can name them", operand);
        return file ? TAKE(file->programme) : NULL;
    }
    *example = example_find(operand + strlen(prefix), err);
    return *example ? example_problem(*example, err) : NULL;
}

bool inverse_inputs_init(struct inverse_inputs *inputs, const struct invocation *call,
                         struct error *err)
{
    *inputs = (struct inverse_inputs){.path = call->operand_count > 1 ? call->operands[1] : NULL};
    inputs->problem = inverse_problem_load(call->operands[0], &inputs->example, err);
    if (!inputs->problem || !integer_check_problem(inputs->problem, err))
        return false;
    if (!inputs->path && !inputs->example)
        return FAIL_USAGE(err, "name a CSV file of observations after the problem");
    return inputs->path ||
           example_observe(inputs->example, inputs->problem, EXAMPLE_AS_GIVEN, &inputs->data, err);
}

void inverse_inputs_done(struct inverse_inputs *inputs)
{
    observations_done(&inputs->data);
    problem_delete(inputs->problem);
}

/* The commands of the `:` line. Keys, scripts and lessons all act through them. */
#pragma once

#include "opo/base/worker.h"

enum { VERB_MAX_WORDS = 512, VERB_LINE_SIZE = 8192, VALUE_SIZE = 256, MAX_COMPLETIONS = 256 };

struct session;

struct verb_call {
    struct session *session;
    void *context; /* of the verb's part */
    int count;
    const char *const *words; /* after the verb; for `run`, they end with NULL */
    const char *rest;         /* the same, as typed */
    const char *name;         /* the verb's, for a function that serves several */
};

/* For a verb's operands. `what` names one in the message; `choices` ends with NULL. */
bool verb_read_int(const char *word, const char *what, int low, int high, int *value,
                   struct error *err);
bool verb_read_choice(const char *word, const char *what, const char *const *choices, int *choice,
                      struct error *err);

/* 1 for "next", -1 for "prev" or "previous", and else 0. */
int verb_direction(const char *word);

/* Reads a number below `count`, or with those words moves *index round by one. */
bool verb_read_index(const char *word, const char *what, int count, int *index, struct error *err);

/* The words that could stand at the end of a line. Start from {0}; arena_done() frees it. */
struct completions {
    struct arena arena;
    int start;          /* where in the line the last word begins */
    const char *prefix; /* what is typed of it */
    int count;
    const char *words[MAX_COMPLETIONS];
};

/* Each keeps only what starts with the prefix. `words` ends with NULL. */
void completions_add(struct completions *completions, const char *word);
void completions_add_all(struct completions *completions, const char *const *words);
void completions_add_files(struct completions *completions);
void completions_add_tensors(struct completions *completions, struct session *session);

/* A table ends with {0}. */
struct verb {
    const char *name;
    const char *operands; /* as in "[N] [stage|batch]": for help, and to complete */
    const char *help;
    int min_words, max_words;
    /* Runs on the screen's thread, so it hands long work to a worker. */
    bool (*run)(const struct verb_call *call, struct error *err);
    /* NULL offers the small words of `operands`. `call` has the words before the one being typed.
     */
    void (*complete)(const struct verb_call *call, struct completions *completions);
};

/* For a verb whose first operand is one of `actions`. Without operands, it lists them. */
bool verb_run_action(const char *verb, const struct verb *actions, const struct verb_call *call,
                     struct error *err);
void verb_complete_action(const struct verb *actions, const struct verb_call *call,
                          struct completions *completions);

/* The `complete` of a verb that takes files. */
void verb_complete_file(const struct verb_call *call, struct completions *completions);

/* What one part of the program adds to a session. The functions may be NULL. */
struct session_part {
    const struct verb *verbs;
    void *context;
    /* Whether a command's work is unfinished: a script waits. Signal the wakeup when that ends. */
    bool (*busy)(void *context);
    /* Writes a named value for `print`, `assert` and `{name}`. False if it has no such name. */
    bool (*value)(void *context, const char *name, char text[VALUE_SIZE]);
    const char *const *value_names; /* for completion; NULL, or ends with NULL */
    struct worker *worker;          /* NULL, or one to latch; a script waits while it is busy */
};

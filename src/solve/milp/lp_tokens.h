/* The words of a CPLEX LP file. */
#pragma once

#include "opo/solve/milp.h"

enum { LP_NAME_SIZE = 1024 };

/* In the order of a file. */
enum lp_section {
    LP_START,
    LP_MINIMISE,
    LP_MAXIMISE,
    LP_CONSTRAINTS,
    LP_BOUNDS,
    LP_GENERAL,
    LP_BINARY,
    LP_UNSUPPORTED,
    LP_END,
};

/* Any other character is a token of its own, with that character as its kind. */
enum { TOKEN_EOF, TOKEN_SECTION = 256, TOKEN_LABEL, TOKEN_NAME, TOKEN_NUMBER };

struct lp_scanner {
    const struct milp *milp; /* whose variables are no keywords */
    const char *rest;
    enum lp_section section; /* of the last keyword */
    bool capitals;           /* that began with one */

    int kind; /* <=, >= and == are '<', '>' and '=' */
    int line;
    bool starts_line;
    char text[LP_NAME_SIZE]; /* a label is without its colon */
    double number;           /* inf and infinity are numbers */
};

/* Moves to the next token. */
void lp_scan(struct lp_scanner *scanner);

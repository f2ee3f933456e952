/* From travellers' trips to a flight for each group: an inspector of its own that steps the fit,
 * and workers that train on the inferred costs. One thread, the screen's, calls all of this. */
#pragma once

#include "opo/inverse/trip_fit.h"
#include "opo/session/inspector.h"
#include "opo/session/session.h"

struct unexplained_trip {
    int trip, group; /* the group is -1 before the first assignment */
    int length;
    const int *shortest; /* that path's tiles or arcs, in order */
};

/* The `detail` of a snapshot of trips. */
struct trip_snapshot {
    const struct data_settings *data;
    const struct trip_evidence *evidence;
    const struct trip_state *state;
    struct trip_model model; /* normalised */
    struct trip_score score, baseline, by_group[TRIP_MAX_GROUPS];
    const float *excess;  /* per trip */
    const float *traffic; /* per arc of a graph: its trips */
    int listed;
    const struct unexplained_trip *worst; /* the worst first */
    double accuracy;                      /* the share in the right group; NaN if unknown */
    int busy_map;                         /* a good one to show first */
};

/* A short training on one group's costs. */
struct flight {
    bool ordered, finished;
    int subject, iteration; /* whose costs these were; the first counts the inspector's loads */
    double fraction, regret, blind_regret;
    const struct route *route; /* NULL until it has started */
};

struct trips_frame {
    const struct inspector_frame *inspector;
    const struct trip_snapshot *picture; /* NULL while it is being opened; then all else is unset */
    int group, map;
    int unexplained; /* the chosen one of `worst`, or -1 */
    struct flight flights[TRIP_MAX_GROUPS];
};

/* Adds the `trips` command and its values to the session. Nothing starts until it is used. */
struct trip_session *trip_session_new(struct session *session, struct error *err);
void trip_session_delete(struct trip_session *trips);

/* Opens the simulated travellers, unless something is open. */
bool trip_session_start(struct trip_session *trips, struct error *err);

/* It lasts until the next session_update(). */
struct trips_frame trip_session_frame(struct trip_session *trips);

/* The tiles that one of two flights photographs and the other does not. */
int flights_differing(const struct flight *a, const struct flight *b, struct grid grid);

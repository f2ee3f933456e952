/* The panels of the trips view. Each opens itself, and needs a frame with a picture. */
#pragma once

#include "../widgets/panel.h"
#include "opo/session/trip_session.h"

/* What a click gives the view: a group's number, or this plus that of an unexplained trip. */
enum { ITEM_UNEXPLAINED = TRIP_MAX_GROUPS };

struct trips_scene {
    struct panels *panels;
    struct trips_frame frame;
};

void trips_map_panel(const struct trips_scene *scene, struct area area);
void trips_unexplained_panel(const struct trips_scene *scene, struct area area);

/* A group's costs on the map, the same by class, and the flight that suits them. */
void trips_group_panel(const struct trips_scene *scene, int group, struct area area);
void trips_costs_panel(const struct trips_scene *scene, int group, struct area area);
void trips_flight_panel(const struct trips_scene *scene, int group, struct area area);

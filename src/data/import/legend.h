/* A raster of classes, and the legend that gives each class its cost. */
#pragma once

#include "../maps/manifest.h"

struct legend {
    int count;
    struct legend_entry {
        double value; /* in the raster; a colour is 0xRRGGBB */
        float cost;
        bool skip; /* maps with this class are left out */
        uint8_t colour[3];
        char name[CLASS_NAME_SIZE];
    } entries[CLASS_MAX];
};

bool legend_read(struct legend *legend, const char *path, struct error *err);

struct raster {
    int rows, cols;
    uint8_t *classes; /* rows of the legend */
};

/* From .png, .npy, .npz, .csv or .asc. The legend may gain a class for cells without data. */
bool raster_read(struct raster *raster, const char *path, struct legend *legend,
                 struct arena *arena, struct error *err);

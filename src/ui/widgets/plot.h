/* Line and scatter plots in braille, with axes and a legend.
 *
 * Set the ranges, call plot_begin(), then draw; later marks cover earlier ones. Points that are not
 * finite are skipped. */
#pragma once

#include "../terminal/canvas.h"
#include "opo/base/series.h"

/* Starts as {0}, which has no range yet. */
struct axis {
    const char *name; /* may be NULL */
    bool logarithmic;
    double origin; /* the logarithm is of the distance above this */
    bool whole;    /* ticks at whole numbers only */
    bool ranged;
    double low, high;
};

/* Widen the range to hold these. */
void axis_include(struct axis *axis, double value);
void axis_include_all(struct axis *axis, const double *values, int count);

/* For an axis that has its range: stretches its low end, as far as gives the later half of a
 * falling series a third of the height. */
void axis_stretch(struct axis *axis, struct series series);

/* Where a value lies: 0 at the low end, 1 at the high. */
double axis_share(const struct axis *axis, double value);

struct plot {
    struct axis x, y;
    /* Where plot_legend() writes, such as a panel's `head` or `foot`. If it is left empty, the
     * plot's top row is used. */
    struct area legend;
    struct area field; /* set by plot_begin(): inside the axes */
};

enum { MOST_MEANS = 96 };

struct series_means {
    double steps[MOST_MEANS], values[MOST_MEANS];
};

/* For a noisy series: the means of at most `count` runs of its points. They lie in `means`. */
struct series series_smooth(struct series series, int count, struct series_means *means);

void plot_begin(struct plot *plot, struct area area);

/* Joins the finite points, however many. */
void plot_line(const struct plot *plot, struct series series, uint32_t style);

void plot_segment(const struct plot *plot, double x0, double y0, double x1, double y1,
                  uint32_t style);

/* A glyph of 0 is one braille dot. */
void plot_point(const struct plot *plot, double x, double y, uint32_t style, uint32_t glyph);

/* Dashed lines across and down the plot. */
void plot_level(const struct plot *plot, double y, uint32_t style);
void plot_moment(const struct plot *plot, double x, uint32_t style);

/* Text beside a point, moved to stay inside. */
void plot_label(const struct plot *plot, double x, double y, uint32_t style, const char *text);

/* A bar from the bottom of the plot up to y. */
void plot_bar(const struct plot *plot, double x0, double x1, double y, uint32_t style);

/* Adds a sample such as "─", "╌" or "●", and its name, if both fit. */
void plot_legend(struct plot *plot, uint32_t style, const char *sample, const char *name);

/* The cell that holds a point; empty if it is outside. */
struct area plot_cell(const struct plot *plot, double x, double y);

/* A click in the plot gives the view the item round(x). */
void plot_set_hits(const struct plot *plot);

/* A whole plot of `bins` equal bins from low to high. */
void draw_histogram(struct area area, const char *name, const double *counts, int bins, double low,
                    double high, uint32_t style);

/* Fills the area from the bottom up to this share of its height. */
void draw_column(struct area area, double share, uint32_t style);

/* Means as bars along the first row, without axes, from the least value to the greatest. */
void draw_sparkline(struct area area, const double *values, int count, uint32_t style);

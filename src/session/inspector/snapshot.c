#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "inspected.h"

void snapshot_add_fact(struct snapshot *snapshot, const char *name, const char *text)
{
    if (snapshot->fact_count < SNAPSHOT_MAX_FACTS)
        snapshot->facts[snapshot->fact_count++] = (struct fact){name, text};
}

struct chart *snapshot_add_chart(struct snapshot *snapshot, struct chart chart)
{
    snapshot->chart_count += snapshot->chart_count < SNAPSHOT_MAX_CHARTS;
    snapshot->charts[snapshot->chart_count - 1] = chart;
    return &snapshot->charts[snapshot->chart_count - 1];
}

void chart_add_layer(struct chart *chart, struct layer layer)
{
    if (layer.points.values && layer.points.count > 0 && chart->layer_count < CHART_MAX_LAYERS)
        chart->layers[chart->layer_count++] = layer;
}

int snapshot_find_chart(const struct snapshot *snapshot, const char *name)
{
    for (int i = 0; i < snapshot->chart_count; i++)
        if (strcmp(snapshot->charts[i].name, name) == 0)
            return i;
    return -1;
}

void chart_resolve_axes(const struct chart *chart, int axes[2])
{
    const bool usable = axes[0] != AXES_DEFAULT && axes[0] < chart->dims && axes[1] < chart->dims;
    if (chart->principal && usable)
        return;
    const bool project = chart->principal && chart->dims != 2;
    axes[0] = project ? AXES_PRINCIPAL : 0;
    axes[1] = project ? AXES_PRINCIPAL : 1;
}

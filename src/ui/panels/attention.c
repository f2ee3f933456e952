#include "attention.h"

#include <stdlib.h>

#include "opo/base/macros.h"
#include "opo/session/details.h"
#include "panel_row.h"

struct attention_panel {
    struct ui *ui;
    int tiles, heads;
    float *shares; /* (1 + tiles), the class token's first */
};

/* The shares of the tiles, for a head counted through all blocks. */
static const float *shares_of(const struct attention_panel *attention, int number)
{
    model_attention(attention->ui->frame->prediction.row.pass, number / attention->heads,
                    number % attention->heads, attention->ui->frame->selected, attention->shares);
    return attention->shares + 1;
}

static uint32_t head_cell(const void *context, int row, int column, char *text, size_t size)
{
    const struct attention_panel *attention = context;
    if (column == 0) {
        snprintf(text, size, "%d %d", row / attention->heads, row % attention->heads);
        return INK_PLAIN;
    }
    const float *shares = shares_of(attention, row);
    double on_seen = 0;
    int top = 0;
    for (int i = 0; i < attention->tiles; i++) {
        on_seen += attention->ui->frame->prediction.row.seen[i] ? shares[i] : 0;
        top = shares[i] > shares[top] ? i : top;
    }
    if (column == 2)
        snprintf(text, size, "%s", ITEM_NAME(&attention->ui->picture.sensors, top));
    else
        snprintf(text, size, "%s",
                 percent_label(column == 1 ? on_seen : attention->shares[0]).text);
    return INK_PLAIN;
}

static void draw_thumbnails(struct ui *ui, struct area area,
                            const struct attention_panel *attention, int count, int chosen)
{
    const struct grid least = thumbnail_size(&ui->picture.sensors);
    struct panel panel = panel_open(ui->panels, area, "Every head, each on its own scale");
    const int across = CLAMP(panel.inside.width / least.cols, 1, count);
    const int columns = across < attention->heads ? across : across - across % attention->heads;
    const int rows = CLAMP(panel.inside.height / least.rows, 1, (count - 1) / columns + 1);
    const int first = chosen - chosen % (rows * columns);
    for (int k = 0; k < rows * columns && first + k < count; k++) {
        const struct area cell =
            area_column_of(area_row_of(panel.inside, k / columns, rows), k % columns, columns);
        const int number = first + k;
        char label[LABEL_SIZE];
        snprintf(label, sizeof label, "block %d h %d", number / attention->heads,
                 number % attention->heads);
        diagram_thumbnail(cell, &ui->picture.sensors,
                          (struct diagram){.floats = shares_of(attention, number)},
                          number == chosen ? INK_ACCENT | BOLD : INK_FAINT, label);
        area_set_hit(cell, HIT_ITEM, number);
    }
}

static void draw_attention(struct ui *ui, struct area area, const struct attention_panel *attention,
                           struct attention_choice choice)
{
    static const struct text_column columns[] = {
        {"b h", 4, false}, {"seen", 5, true}, {"most", 5, true}, {"class", 6, true}};
    const struct frame *frame = ui->frame;
    const int blocks = frame->details->sizes->blocks, heads = attention->heads;
    const int block = choice.block % blocks, chosen = block * heads + choice.head % heads;
    char title[PANEL_TITLE_SIZE];
    struct area words = area_inset(area, 1, 0);
    draw_paragraph(&words, INK_FAINT,
                   "Attention from tile %s: the share of its new token that each tile gives. "
                   "“seen” is the share from photographed tiles, “most” the tile that gives most.",
                   ITEM_NAME(&ui->picture.sensors, frame->selected));
    area_cut_top(&area, words.y - area.y);
    const int height = row_height(ui, area.width, 4, area.height);
    const bool roomy = thumbnails_fit(ui, area.height - height);
    struct panel_row row = {ui, area_cut_top(&area, roomy ? height : area.height), .count = 4};
    row_readings(&row, "What the network sees|Photos", frame->prediction.row.seen, NULL);
    snprintf(title, sizeof title, "Block %d, head %d", block, chosen % heads);
    row_sensors(&row, title, (struct diagram){.floats = shares_of(attention, chosen)});
    for (int head = 0; head < heads; head++) {
        const float *shares = shares_of(attention, block * heads + head);
        for (int i = 0; i < attention->tiles; i++)
            ui->scratch[i] = (head ? ui->scratch[i] : 0) + (double)shares[i] / heads;
    }
    snprintf(title, sizeof title, "Block %d, all heads|Block %d, mean", block, block);
    row_sensors(&row, title, (struct diagram){.values = ui->scratch});
    draw_table(panel_open(ui->panels, row_next(&row), "Blocks and heads|Heads").inside,
               &(struct text_table){columns, COUNT_OF(columns), blocks * heads, chosen, head_cell,
                                    attention, 0});
    if (roomy)
        draw_thumbnails(ui, area, attention, blocks * heads, chosen);
}

void attention_draw(struct ui *ui, struct area area, struct attention_choice choice)
{
    const struct model_settings *sizes = ui->frame->details->sizes;
    if (sizes->heads < 1 || sizes->blocks < 1) {
        struct area inside = area_inset(panel_open(ui->panels, area, "Attention").inside, 1, 0);
        draw_paragraph(&inside, INK_PLAIN,
                       "The model is %s, which has no attention. Press p for "
                       "the paper's recipe, or a to go back to the tensors.",
                       model_kind_of(sizes->kind)->explanation);
        return;
    }
    const int tiles = ui->picture.sensors.drawing.count;
    const struct attention_panel attention = {ui, tiles, sizes->heads,
                                              calloc(tiles + 1, sizeof(float))};
    if (attention.shares)
        draw_attention(ui, area, &attention, choice);
    free(attention.shares);
}

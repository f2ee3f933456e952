#include "attention.h"

#include <stdio.h>
#include <stdlib.h>

#include "deck.h"
#include "opo/base/macros.h"

struct attention {
    const struct frame *frame;
    int tiles, heads;
    float *shares; /* (1 + tiles), the class token's first */
};

/* The shares of the tiles, for a head counted through all blocks. */
static const float *shares_of(const struct attention *attention, int number)
{
    model_attention(attention->frame->details->probe->pass, number / attention->heads,
                    number % attention->heads,
                    grid_index(attention->frame->shape->grid, attention->frame->cursor),
                    attention->shares);
    return attention->shares + 1;
}

static uint32_t head_cell(const void *context, int row, int column, char *text, size_t size)
{
    const struct attention *attention = context;
    if (column == 0) {
        snprintf(text, size, "%d %d", row / attention->heads, row % attention->heads);
        return INK_PLAIN;
    }
    const float *shares = shares_of(attention, row);
    const int cols = attention->frame->shape->grid.cols;
    double on_seen = 0;
    int top = 0;
    for (int i = 0; i < attention->tiles; i++) {
        on_seen += attention->frame->outcome.seen[i] ? shares[i] : 0;
        top = shares[i] > shares[top] ? i : top;
    }
    if (column == 2)
        snprintf(text, size, "%d,%d", top / cols, top % cols);
    else
        snprintf(text, size, "%s",
                 percent_label(column == 1 ? on_seen : attention->shares[0]).text);
    return INK_PLAIN;
}

static void draw_heads(struct deck *deck, const struct attention *attention, int count, int chosen)
{
    static const struct table_column columns[] = {
        {"b h", 4, false}, {"seen", 5, true}, {"most", 5, true}, {"class", 6, true}};
    const struct panel panel =
        panel_open(deck->ui->panels, deck_next(deck), "Blocks and heads|Heads");
    draw_table(panel.inside, &(struct text_table){columns, COUNT_OF(columns), count, chosen,
                                                  head_cell, attention, 0});
}

static void draw_thumbnails(struct ui *ui, struct area area, const struct attention *attention,
                            int count, int chosen)
{
    const struct grid grid = attention->frame->shape->grid;
    struct panel panel = panel_open(ui->panels, area, "Every head, each on its own scale");
    const int across = CLAMP(panel.inside.width / (grid.cols + 2), 1, count);
    const int columns = across < attention->heads ? across : across - across % attention->heads;
    const int rows = CLAMP(panel.inside.height / (grid.rows / 2 + 1), 1, (count - 1) / columns + 1);
    const int first = chosen - chosen % (rows * columns);
    for (int k = 0; k < rows * columns && first + k < count; k++) {
        const struct area cell =
            area_column_of(area_row_of(panel.inside, k / columns, rows), k % columns, columns);
        const int number = first + k;
        const float *shares = shares_of(attention, number);
        char label[LABEL_SIZE];
        snprintf(label, sizeof label, "block %d h %d", number / attention->heads,
                 number % attention->heads);
        const struct tilemap tilemap = thumbnail(
            attention->frame, cell, number == chosen ? INK_ACCENT | BOLD : INK_FAINT, label);
        tilemap_heat_floats(&tilemap, shares,
                            scale_fit_floats(RAMP_VIRIDIS, shares, attention->tiles));
        area_set_hit(cell, HIT_ITEM, number);
    }
}

static void draw_attention(struct deck *deck, struct area area, const struct attention *attention,
                           struct attention_choice choice)
{
    const struct frame *frame = deck->frame;
    const int blocks = frame->details->sizes->blocks, heads = attention->heads;
    const int block = choice.block % blocks, chosen = block * heads + choice.head % heads;
    char title[PANEL_TITLE_SIZE];
    struct area words = area_inset(area, 1, 0);
    draw_paragraph(&words, INK_FAINT,
                   "Attention from tile %d,%d: the share of its new token that each tile gives. "
                   "“seen” is the share from photographed tiles, “most” the tile that gives most.",
                   frame->cursor.row, frame->cursor.col);
    area_cut_top(&area, words.y - area.y);
    const int height = deck_height(deck, area.width, 4, area.height);
    const bool roomy = thumbnails_fit(frame, area.height - height);
    deck_lay(deck, area_cut_top(&area, roomy ? height : area.height), 4);
    card_finish(deck, card_photos(deck, "What the network sees|Photos", frame->outcome.seen));
    snprintf(title, sizeof title, "Block %d, head %d", block, chosen % heads);
    card_finish(deck, card_heat_floats(deck, title, RAMP_VIRIDIS, shares_of(attention, chosen)));
    for (int head = 0; head < heads; head++) {
        const float *shares = shares_of(attention, block * heads + head);
        for (int i = 0; i < attention->tiles; i++)
            deck->values[i] = (head ? deck->values[i] : 0) + (double)shares[i] / heads;
    }
    snprintf(title, sizeof title, "Block %d, all heads|Block %d, mean", block, block);
    card_finish(deck, card_heat(deck, title, RAMP_VIRIDIS, deck->values));
    draw_heads(deck, attention, blocks * heads, chosen);
    if (roomy)
        draw_thumbnails(deck->ui, area, attention, blocks * heads, chosen);
}

void attention_draw(struct ui *ui, struct area area, struct attention_choice choice)
{
    const struct model_settings *sizes = ui->frame->details->sizes;
    if (sizes->heads < 1 || sizes->blocks < 1) {
        struct area inside = area_inset(panel_open(ui->panels, area, "Attention").inside, 1, 0);
        draw_paragraph(&inside, INK_PLAIN,
                       "This recipe's network is convolutional, and has no attention. Press p for "
                       "the paper's vision transformer, or a to go back to the tensors.");
        return;
    }
    struct deck deck;
    const int tiles = grid_size(ui->frame->shape->grid);
    const struct attention attention = {ui->frame, tiles, sizes->heads,
                                        calloc(tiles + 1, sizeof(float))};
    if (deck_init(&deck, ui) && attention.shares)
        draw_attention(&deck, area, &attention, choice);
    deck_done(&deck);
    free(attention.shares);
}

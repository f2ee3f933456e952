#include "figure.h"

#include <fontconfig/fontconfig.h>
#include <ft2build.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include FT_FREETYPE_H

#include "../terminal/display.h"
#include "../terminal/strokes.h"
#include "opo/base/macros.h"
#include "opo/io/png.h"

enum { PAPER_INK = 0x1c1c1c };

struct bitmap {
    int width, height;
    uint8_t *pixels; /* (height, width, RGB) */
};

/* A colour, and the cell's rectangle from whose corner pixels are counted. */
struct brush {
    struct bitmap *bitmap;
    int x, y, width, height;
    uint32_t colour;
};

/* `cover` is the share of the brush's colour. */
static void brush_pixel(const struct brush *brush, int x, int y, double cover)
{
    const struct bitmap *bitmap = brush->bitmap;
    x += brush->x;
    y += brush->y;
    if (x < 0 || x >= bitmap->width || y < 0 || y >= bitmap->height || cover <= 0)
        return;
    uint8_t *pixel = &bitmap->pixels[((size_t)y * bitmap->width + x) * 3];
    const uint32_t mixed =
        cover >= 1 ? brush->colour
                   : colour_mix(colour_from(pixel[0], pixel[1], pixel[2]), brush->colour, cover);
    for (int c = 0; c < 3; c++)
        pixel[c] = (uint8_t)colour_channel(mixed, c);
}

static void brush_fill(const struct brush *brush, int left, int top, int right, int bottom,
                       double cover)
{
    for (int y = top; y < bottom; y++)
        for (int x = left; x < right; x++)
            brush_pixel(brush, x, y, cover);
}

/* An anti-aliased line with round ends. */
static void brush_line(const struct brush *brush, double x0, double y0, double x1, double y1,
                       double radius)
{
    const double dx = x1 - x0, dy = y1 - y0, squared_length = fmax(dx * dx + dy * dy, 1e-9);
    const double reach = radius + 1;
    for (int y = (int)floor(fmin(y0, y1) - reach); y < fmax(y0, y1) + reach; y++) {
        for (int x = (int)floor(fmin(x0, x1) - reach); x < fmax(x0, x1) + reach; x++) {
            const double px = x + 0.5 - x0, py = y + 0.5 - y0;
            const double along = CLAMP((px * dx + py * dy) / squared_length, 0, 1);
            const double ex = px - along * dx, ey = py - along * dy;
            if (ex * ex + ey * ey < reach * reach)
                brush_pixel(brush, x, y, radius + 0.5 - sqrt(ex * ex + ey * ey));
        }
    }
}

static void paint_braille(const struct brush *brush, uint32_t glyph, bool joined)
{
    const double pitch = brush->width / 2.0, radius = pitch * (joined ? 0.62 : 0.32);
    for (int dot = 0; dot < 8; dot++) {
        const int column = dot % 2, row = dot / 2;
        if (!(glyph & braille_bit(column, row)))
            continue;
        const double centre_x = (column + 0.5) * pitch, centre_y = (row + 0.5) * pitch;
        brush_line(brush, centre_x, centre_y, centre_x, centre_y, radius);
    }
}

static void paint_arms(const struct brush *brush, unsigned arms, int thickness)
{
    const int left = (brush->width - thickness) / 2, right = left + thickness;
    const int top = (brush->height - thickness) / 2, bottom = top + thickness;
    brush_fill(brush, left, arms & ARM_UP ? 0 : top, right,
               arms & ARM_DOWN ? brush->height : bottom, 1);
    brush_fill(brush, arms & ARM_LEFT ? 0 : left, top, arms & ARM_RIGHT ? brush->width : right,
               bottom, 1);
}

static bool paint_block(const struct brush *brush, uint32_t glyph)
{
    const int width = brush->width, height = brush->height;
    if (glyph == U'▀')
        brush_fill(brush, 0, 0, width, height / 2, 1);
    else if (glyph >= U'▁' && glyph <= U'█')
        brush_fill(brush, 0, height * (int)(U'█' - glyph) / 8, width, height, 1);
    else if (glyph >= U'▉' && glyph <= U'▏')
        brush_fill(brush, 0, 0, width * (int)(U'▏' + 1 - glyph) / 8, height, 1);
    else if (glyph >= U'░' && glyph <= U'▓')
        brush_fill(brush, 0, 0, width, height, (glyph + 1 - U'░') / 4.0);
    else
        return false;
    return true;
}

/* Blocks, lines and braille are exact pixels, since a font's would leave seams between cells.
 * False if the glyph is one for the font. `joined` dots touch, so that they make lines. */
static bool brush_shape(const struct brush *brush, uint32_t glyph, bool joined)
{
    const unsigned light = line_arms(LINE_LIGHT, glyph), heavy = line_arms(LINE_HEAVY, glyph);
    if (glyph_is_braille(glyph))
        paint_braille(brush, glyph, joined);
    else if (light || heavy)
        paint_arms(brush, light | heavy, MAX(brush->width / (heavy ? 3 : 8), 1));
    else
        return paint_block(brush, glyph);
    return true;
}

struct fonts {
    FT_Library library;
    FT_Face faces[2]; /* regular and bold */
};

static bool open_face(FT_Library library, FcConfig *config, const char *name, int cell_width,
                      FT_Face *face)
{
    /* A monospaced glyph is about 0.6 of its font's size across. */
    const FT_F26Dot6 size = cell_width * 64 * 5 / 3;
    FcPattern *wanted = FcNameParse((const FcChar8 *)name);
    if (!wanted)
        return false;
    FcConfigSubstitute(config, wanted, FcMatchPattern);
    FcDefaultSubstitute(wanted);
    FcResult result;
    FcPattern *found = FcFontMatch(config, wanted, &result);
    FcChar8 *file;
    const bool ok = found && FcPatternGetString(found, FC_FILE, 0, &file) == FcResultMatch &&
                    FT_New_Face(library, (const char *)file, 0, face) == 0 &&
                    FT_Set_Char_Size(*face, 0, size, 72, 72) == 0;
    if (found)
        FcPatternDestroy(found);
    FcPatternDestroy(wanted);
    return ok;
}

static bool fonts_init(struct fonts *fonts, int cell_width, struct error *err)
{
    FcConfig *config = FcInitLoadConfigAndFonts(); /* not the shared one, so any thread may draw */
    const bool ok = config && FT_Init_FreeType(&fonts->library) == 0 &&
                    open_face(fonts->library, config, "DejaVu Sans Mono,monospace", cell_width,
                              &fonts->faces[0]) &&
                    open_face(fonts->library, config, "DejaVu Sans Mono,monospace:bold", cell_width,
                              &fonts->faces[1]);
    if (config)
        FcConfigDestroy(config);
    return ok || FAIL(err, "figures need a font: install DejaVu Sans Mono (fonts-dejavu-core)");
}

/* In the brush's cell, or centred on its corner. */
static void paint_letter(const struct brush *brush, FT_Face face, uint32_t glyph, bool centred)
{
    if (FT_Load_Char(face, glyph, FT_LOAD_RENDER | FT_LOAD_TARGET_LIGHT | FT_LOAD_NO_BITMAP) != 0)
        return;
    const FT_Bitmap *bitmap = &face->glyph->bitmap;
    const int left = centred ? -(int)bitmap->width / 2 : face->glyph->bitmap_left;
    const int top =
        centred ? -(int)bitmap->rows / 2 : brush->height * 3 / 4 - face->glyph->bitmap_top;
    for (int y = 0; y < (int)bitmap->rows; y++)
        for (int x = 0; x < (int)bitmap->width; x++)
            brush_pixel(brush, left + x, top + y, bitmap->buffer[y * bitmap->pitch + x] / 255.0);
}

/* All papers and pictures go on before any glyph, as a glyph may reach into the next cell. */
enum layer { LAYER_PAPER, LAYER_GLYPH };

static void paint_cell(struct brush brush, const struct cell *cell, enum figure_style style,
                       const struct fonts *fonts, enum layer layer)
{
    const bool light = style == FIGURE_PAPER;
    const struct display display = {COLOURS_DIRECT, light ? THEME_LIGHT : THEME_DARK, false};
    const struct shown_cell shown = display_cell(&display, cell);
    const uint32_t plain_ink = light ? PAPER_INK : 0xdadada,
                   plain_paper = light ? 0xffffff : 0x101216;
    const uint32_t ink = shown.ink == DISPLAY_DEFAULT ? plain_ink : (uint32_t)shown.ink;
    const uint32_t paper = shown.paper == DISPLAY_DEFAULT ? plain_paper : (uint32_t)shown.paper;
    const bool reversed = shown.flags & CELL_REVERSE;
    brush.colour = (layer == LAYER_GLYPH) != reversed ? ink : paper;
    if (layer == LAYER_PAPER) {
        brush_fill(&brush, 0, 0, brush.width, brush.height, 1);
        brush.colour = ink;
        if (cell->flags & CELL_PICTURE)
            brush_shape(&brush, shown.glyph, light);
    }
    if (layer == LAYER_PAPER || cell->flags & CELL_PICTURE)
        return;
    FT_Face face = fonts->faces[(shown.flags & CELL_BOLD) != 0];
    if (shown.glyph > ' ' && !brush_shape(&brush, shown.glyph, light))
        paint_letter(&brush, face, shown.glyph, false);
    if (shown.accent)
        paint_letter(&brush, face, shown.accent, false);
    if (shown.flags & CELL_UNDERLINE)
        brush_fill(&brush, 0, brush.height - 2, brush.width, brush.height - 1, 1);
}

static void paint_cells(const struct brush *page, const struct canvas *canvas,
                        enum figure_style style, const struct fonts *fonts, enum layer layer)
{
    for (int i = 0; i < canvas->width * canvas->height; i++) {
        struct brush brush = *page;
        brush.x += i % canvas->width * page->width;
        brush.y += i / canvas->width * page->height;
        paint_cell(brush, &canvas->cells[i], style, fonts, layer);
    }
}

static void paint_stroke(struct brush brush, const struct stroke *stroke, const struct fonts *fonts)
{
    const double x0 = stroke->from.x * brush.width, y0 = stroke->from.y * brush.height;
    const double x1 = stroke->to.x * brush.width, y1 = stroke->to.y * brush.height;
    if (stroke->kind == STROKE_BOX) {
        brush_fill(&brush, (int)lround(x0), (int)lround(y0), (int)lround(x1), (int)lround(y1), 1);
    } else if (stroke->kind == STROKE_LINE) {
        brush_line(&brush, x0, y0, x1, y1, stroke->thickness * brush.width / 2);
    } else {
        brush.x += (int)lround(x0);
        brush.y += (int)lround(y0);
        paint_letter(&brush, fonts->faces[(stroke->style & BOLD) != 0], stroke->glyph,
                     stroke->kind == STROKE_MARK);
    }
}

/* Outlines go on before any line, so that a bend shows no seam; marks each cover what is below. */
static void paint_strokes(struct brush brush, const struct strokes *strokes,
                          const struct fonts *fonts)
{
    enum { PICTURES, OUTLINES, LINES };
    const struct display display = {COLOURS_DIRECT, THEME_LIGHT, false};
    for (int pass = PICTURES; strokes && pass <= LINES; pass++) {
        for (size_t i = 0; i < strokes->count; i++) {
            const struct stroke *stroke = &strokes->all[i];
            const bool mark = stroke->kind == STROKE_MARK;
            if (stroke->outlined && pass == (mark ? LINES : OUTLINES)) {
                struct stroke outline = *stroke;
                outline.kind = STROKE_LINE;
                outline.thickness += 0.2;
                brush.colour = 0;
                paint_stroke(brush, &outline, fonts);
            }
            const struct cell sample = {.ink = stroke->style & ~(BOLD | REVERSE | UNDERLINE),
                                        .paper = INK_PLAIN};
            if (pass !=
                (stroke->kind == STROKE_BOX && !colour_is_role(sample.ink) ? PICTURES : LINES))
                continue;
            const int ink = display_cell(&display, &sample).ink;
            brush.colour = ink == DISPLAY_DEFAULT ? PAPER_INK : (uint32_t)ink;
            paint_stroke(brush, stroke, fonts);
        }
    }
}

bool figure_canvas(struct canvas *canvas, int width, int height, struct error *err)
{
    canvas->strokes = checked(calloc(1, sizeof *canvas->strokes), err);
    return canvas->strokes && canvas_reset(canvas, width, height, err);
}

bool figure_write(const struct canvas *canvas, enum figure_style style, int cell_width,
                  const char *path, struct error *err)
{
    const int margin = style == FIGURE_PAPER ? cell_width : 0;
    struct bitmap raster = {canvas->width * cell_width + 2 * margin,
                            canvas->height * 2 * cell_width + 2 * margin, NULL};
    const size_t bytes = 3 * (size_t)raster.width * (size_t)raster.height;
    raster.pixels = canvas->strokes && canvas->strokes->failed ? NULL : malloc(bytes + 1);
    struct fonts fonts = {0};
    bool ok = raster.pixels ? fonts_init(&fonts, cell_width, err) : FAIL_MEMORY(err);
    if (ok) {
        const struct brush page = {&raster, margin, margin, cell_width, 2 * cell_width, 0};
        memset(raster.pixels, 0xff, bytes);
        paint_cells(&page, canvas, style, &fonts, LAYER_PAPER);
        paint_strokes(page, canvas->strokes, &fonts);
        paint_cells(&page, canvas, style, &fonts, LAYER_GLYPH);
    }
    ok = ok && picture_write(path, raster.pixels, raster.width, raster.height, err);
    FT_Done_FreeType(fonts.library);
    free(raster.pixels);
    return ok;
}

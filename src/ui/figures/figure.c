#include "figure.h"

#include <fontconfig/fontconfig.h>
#include <ft2build.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include FT_FREETYPE_H

#include "../terminal/display.h"
#include "../terminal/strokes.h"
#include "figure_shapes.h"
#include "opo/io/png.h"

enum { PAPER_INK = 0x1c1c1c };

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
    *canvas = (struct canvas){.strokes = calloc(1, sizeof *canvas->strokes)};
    if (canvas->strokes && canvas_reset(canvas, width, height, err))
        return true;
    canvas_done(canvas);
    return FAIL_MEMORY(err);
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

bool figure_finish(struct canvas *canvas, int cell_width, const char *path, struct error *err)
{
    const bool ok = figure_write(canvas, FIGURE_PAPER, cell_width, path, err);
    canvas_done(canvas);
    return ok;
}

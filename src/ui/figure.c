#include "figure.h"

#include <fontconfig/fontconfig.h>
#include <ft2build.h>
#include <stdlib.h>
#include FT_FREETYPE_H

#include "display.h"
#include "figure_shapes.h"
#include "opo/io/png.h"

struct fonts {
    FT_Library library;
    FT_Face faces[2]; /* regular and bold */
};

static bool open_face(FT_Library library, const char *name, int cell_width, FT_Face *face)
{
    /* A monospaced glyph is about 0.6 of its font's size across. */
    const FT_F26Dot6 size = cell_width * 64 * 5 / 3;
    FcPattern *wanted = FcNameParse((const FcChar8 *)name);
    if (!wanted)
        return false;
    FcConfigSubstitute(NULL, wanted, FcMatchPattern);
    FcDefaultSubstitute(wanted);
    FcResult result;
    FcPattern *found = FcFontMatch(NULL, wanted, &result);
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
    const bool ok =
        FT_Init_FreeType(&fonts->library) == 0 &&
        open_face(fonts->library, "DejaVu Sans Mono,monospace", cell_width, &fonts->faces[0]) &&
        open_face(fonts->library, "DejaVu Sans Mono,monospace:bold", cell_width, &fonts->faces[1]);
    FcFini();
    return ok || FAIL(err, "figures need a font: install DejaVu Sans Mono (fonts-dejavu-core)");
}

static void paint_letter(const struct brush *brush, FT_Face face, uint32_t glyph)
{
    if (FT_Load_Char(face, glyph, FT_LOAD_RENDER | FT_LOAD_TARGET_LIGHT | FT_LOAD_NO_BITMAP) != 0)
        return;
    const FT_Bitmap *bitmap = &face->glyph->bitmap;
    const int top = brush->height * 3 / 4 - face->glyph->bitmap_top;
    for (int y = 0; y < (int)bitmap->rows; y++)
        for (int x = 0; x < (int)bitmap->width; x++)
            brush_pixel(brush, face->glyph->bitmap_left + x, top + y,
                        bitmap->buffer[y * bitmap->pitch + x] / 255.0);
}

/* All papers go on before any glyph, as a glyph may reach into the next cell. */
enum layer { LAYER_PAPER, LAYER_GLYPH };

static void paint_cell(struct brush brush, const struct cell *cell, enum figure_look look,
                       const struct fonts *fonts, enum layer layer)
{
    const bool light = look == FIGURE_PAPER;
    const struct display display = {COLOURS_DIRECT, light ? THEME_LIGHT : THEME_DARK, false};
    const struct shown_cell shown = display_cell(&display, cell);
    const uint32_t plain_ink = light ? 0x1c1c1c : 0xdadada,
                   plain_paper = light ? 0xffffff : 0x101216;
    const uint32_t ink = shown.ink == DISPLAY_DEFAULT ? plain_ink : (uint32_t)shown.ink;
    const uint32_t paper = shown.paper == DISPLAY_DEFAULT ? plain_paper : (uint32_t)shown.paper;
    const bool reversed = shown.flags & CELL_REVERSE;
    brush.colour = (layer == LAYER_GLYPH) != reversed ? ink : paper;
    if (layer == LAYER_PAPER) {
        brush_fill(&brush, 0, 0, brush.width, brush.height, 1);
        return;
    }
    FT_Face face = fonts->faces[(shown.flags & CELL_BOLD) != 0];
    if (shown.glyph > ' ' && !brush_shape(&brush, shown.glyph, light))
        paint_letter(&brush, face, shown.glyph);
    if (shown.accent)
        paint_letter(&brush, face, shown.accent);
    if (shown.flags & CELL_UNDERLINE)
        brush_fill(&brush, 0, brush.height - 2, brush.width, brush.height - 1, 1);
}

bool figure_write(const struct canvas *canvas, enum figure_look look, int cell_width,
                  const char *path, struct error *err)
{
    struct raster raster = {canvas->width * cell_width, canvas->height * 2 * cell_width, NULL};
    raster.pixels = calloc((size_t)raster.width * (size_t)raster.height + 1, 3);
    struct fonts fonts = {0};
    bool ok = raster.pixels ? fonts_init(&fonts, cell_width, err) : FAIL_MEMORY(err);
    for (enum layer layer = LAYER_PAPER; ok && layer <= LAYER_GLYPH; layer++) {
        for (int i = 0; i < canvas->width * canvas->height; i++) {
            const struct brush brush = {.raster = &raster,
                                        .x = i % canvas->width * cell_width,
                                        .y = i / canvas->width * 2 * cell_width,
                                        .width = cell_width,
                                        .height = 2 * cell_width};
            paint_cell(brush, &canvas->cells[i], look, &fonts, layer);
        }
    }
    ok = ok && picture_write(path, raster.pixels, raster.width, raster.height, err);
    FT_Done_FreeType(fonts.library);
    free(raster.pixels);
    return ok;
}

#include <uchar.h>

#include "canvas.h"
#include "opo/base/macros.h"

static const struct {
    const char32_t *glyphs;
    const char *spelling;
} spellings[] = {
    {U"╌┄", "~"},
    {U"─━╴╶╸╺–—−", "-"},
    {U"│┃¦╎┊╵╷╹╻", "|"},
    {U"╭╮╰╯┌┐└┘├┤┬┴┼┏┓┗┛┣┫┳┻╋⊕₊", "+"},
    {U"█▉▊▋▌▀▄▅▆▇■▓▒", "#"},
    {U"▁▂▃", "_"},
    {U"·░▏▎▍", "."},
    {U"●•★∙⊙∘", "*"},
    {U"○°", "o"},
    {U"◉◆◎", "@"},
    {U"▲↑△\u0302", "^"},
    {U"▼↓▽", "v"},
    {U"▶▸›»⟩", ">"},
    {U"◀◂‹«⟨", "<"},
    {U"×✕✗╳", "x"},
    {U"╲", "\\"},
    {U"╱÷", "/"},
    {U"∴", ":"},
    {U"≡", "="},
    {U"⌂", "H"},
    {U"✓", "y"},
    {U"‘’′", "'"},
    {U"“”", "\""},
    {U"…", "..."},
    {U"→↦", "->"},
    {U"←", "<-"},
    {U"‖", "||"},
    {U"≤", "<="},
    {U"≥", ">="},
    {U"≠", "!="},
    {U"≈\u0303", "~"},
    {U"\u0304", "_"},
    {U"±", "+-"},
    {U"²", "^2"},
    {U"³", "^3"},
    {U"ᵀ", "'"},
    {U"½", "1/2"},
    {U"₀", "0"},
    {U"₁", "1"},
    {U"₂", "2"},
    {U"₃", "3"},
    {U"ᵢ", "_i"},
    {U"ⱼ", "_j"},
    {U"ₖ", "_k"},
    {U"ₜ", "_t"},
    {U"√", "sqrt"},
    {U"∞", "inf"},
    {U"∂", "d"},
    {U"∇", "grad "},
    {U"Σ∑", "sum"},
    {U"∈", "in"},
    {U"Δ", "D"},
    {U"π", "pi"},
    {U"θ", "theta"},
    {U"λ", "lambda"},
    {U"Λ", "Lambda"},
    {U"δ", "delta"},
    {U"š", "s"},
    {U"σ", "sigma"},
    {U"ε", "eps"},
    {U"η", "eta"},
    {U"α", "alpha"},
    {U"β", "beta"},
    {U"μµ", "u"},
    {U"ĉ", "c^"},
    {U"ŷ", "y^"},
    {U"ℓ", "l"},
};

static const char *braille_spelling(uint32_t glyph)
{
    const bool upper = glyph & 0x1b, lower = glyph & 0xe4;
    return upper && lower ? ":" : upper ? "'" : ".";
}

const char *ascii_spelling(uint32_t glyph)
{
    if (glyph_is_braille(glyph))
        return braille_spelling(glyph);
    for (int i = 0; i < COUNT_OF(spellings); i++)
        for (const char32_t *known = spellings[i].glyphs; *known; known++)
            if (*known == glyph)
                return spellings[i].spelling;
    return "?";
}

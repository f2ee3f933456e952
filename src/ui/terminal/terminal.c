#include "terminal.h"

#include <langinfo.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <term.h>

#include "keys.h"
#include "opo/base/macros.h"
#include "opo/base/signals.h"
#include "opo/base/text.h"

enum { ESCAPE_DELAY_MS = 20, LARGEST_SIDE = 1000 };

struct terminal {
    SCREEN *screen;
    struct display display;
    struct canvas shown; /* what curses was last given; no cells if that is unknown */
    int pair_count;      /* the highest number that curses has given */
};

/* What a crash needs to undo our settings, as curses cannot be called from a signal handler. */
static struct {
    struct termios modes;
    char codes[256];
} rescue;

static void rescue_terminal(void)
{
    static const char message[] = "opo: ended abruptly; the run keeps what was last saved\n";
    if (write(STDOUT_FILENO, rescue.codes, strlen(rescue.codes)) >= 0)
        tcsetattr(STDIN_FILENO, TCSANOW, &rescue.modes);
    if (write(STDERR_FILENO, message, sizeof message - 1) < 0)
        return;
}

static void prepare_rescue(void)
{
    const char *const codes[] = {exit_attribute_mode, cursor_normal, keypad_local, exit_ca_mode,
                                 has_mouse() ? "\033[?1006;1000l" : NULL};
    for (int i = 0; i < COUNT_OF(codes); i++)
        text_append(rescue.codes, sizeof rescue.codes, "%s", codes[i] ? codes[i] : "");
    fault_set_hook(rescue_terminal);
}

static enum colours colours_offered(void)
{
    const int count = tigetnum("colors");
    if (count >= 1 << 24)
        return COLOURS_DIRECT;
    return count >= 256 ? COLOURS_256 : count >= 8 ? COLOURS_8 : COLOURS_NONE;
}

bool terminal_check(const struct appearance *appearance, struct error *err)
{
    const char *name = getenv("TERM");
    int status;
    if (!name || !*name)
        return FAIL(err, "TERM is not set: try TERM=xterm-256color");
    if (setupterm(name, STDOUT_FILENO, &status) != OK)
        return FAIL(err, "TERM is '%s', which this system does not know: try TERM=xterm-256color",
                    name);
    const bool addressable = cursor_address != NULL;
    const enum colours offered = colours_offered();
    del_curterm(cur_term);
    if (!addressable)
        return FAIL(err, "TERM is '%s', which cannot move the cursor; opo train needs no screen",
                    name);
    if (appearance->colours != COLOURS_AUTO && appearance->colours < (int)offered)
        return FAIL(err, "TERM is '%s', which has too few colours: try TERM=xterm-%s", name,
                    appearance->colours == COLOURS_DIRECT ? "direct" : "256color");
    return true;
}

/* Some terminals give their colours as COLORFGBG=TEXT;BACKGROUND. */
static enum theme theme_offered(void)
{
    const char *pair = getenv("COLORFGBG"), *last = pair ? strrchr(pair, ';') : NULL;
    int background;
    if (!last || !text_to_int(last + 1, &background))
        return THEME_AUTO;
    return background == 7 || background > 8 ? THEME_LIGHT : THEME_DARK;
}

static struct display choose_display(const struct appearance *appearance)
{
    const char *no_colour = getenv("NO_COLOR");
    struct display display = {
        .colours = appearance->colours,
        .theme = appearance->theme == THEME_AUTO ? theme_offered() : (enum theme)appearance->theme,
        .ascii = appearance->ascii || strcmp(nl_langinfo(CODESET), "UTF-8") != 0,
    };
    if (appearance->colours == COLOURS_AUTO)
        display.colours = no_colour && *no_colour ? COLOURS_NONE : colours_offered();
    return display;
}

struct terminal *terminal_open(const struct appearance *appearance, struct error *err)
{
    struct terminal *terminal = calloc(1, sizeof *terminal);
    tcgetattr(STDIN_FILENO, &rescue.modes);
    if (!terminal || !(terminal->screen = newterm(NULL, stdout, stdin))) {
        error_set(err, "cannot take over the terminal");
        free(terminal);
        return NULL;
    }
    terminal->display = choose_display(appearance);
    text_use_ascii(terminal->display.ascii);
    if (terminal->display.colours != COLOURS_NONE) {
        start_color();
        use_default_colors();
    }
    cbreak();
    noecho();
    nonl();
    curs_set(0);
    typeahead(-1);
    leaveok(stdscr, TRUE);
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    if (!getenv("ESCDELAY"))
        set_escdelay(ESCAPE_DELAY_MS);
    if (!appearance->no_mouse) {
        mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
        mouseinterval(0);
    }
    prepare_rescue();
    return terminal;
}

void terminal_close(struct terminal *terminal)
{
    if (!terminal)
        return;
    terminal_release(terminal);
    fault_set_hook(NULL);
    delscreen(terminal->screen);
    free(terminal);
}

void terminal_release(struct terminal *terminal)
{
    if (!isendwin())
        endwin();
    canvas_done(&terminal->shown);
}

void terminal_redraw(struct terminal *terminal)
{
    reset_prog_mode();
    canvas_done(&terminal->shown);
}

void terminal_measure(struct terminal *terminal, int *width, int *height)
{
    if (isendwin()) {
        keypad(stdscr, TRUE); /* curses would wait until the first key, and so misread it */
        doupdate();
    }
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col &&
        is_term_resized(size.ws_row, size.ws_col)) {
        resize_term(size.ws_row, size.ws_col);
        terminal_redraw(terminal);
    }
    *width = MIN(COLS, LARGEST_SIDE);
    *height = MIN(LINES, LARGEST_SIDE);
}

static bool read_mouse(struct event *event)
{
    MEVENT mouse;
    if (getmouse(&mouse) != OK)
        return false;
    *event =
        (struct event){mouse.bstate & BUTTON1_PRESSED ? EVENT_CLICK : EVENT_WHEEL,
                       mouse.bstate & BUTTON4_PRESSED ? PRESS_UP : PRESS_DOWN, mouse.x, mouse.y};
    return mouse.bstate & (BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED);
}

/* 0 for a key that we have no use for. */
static int function_key(wint_t code)
{
    static const struct {
        wint_t code;
        int key;
    } keys[] = {
        {KEY_UP, PRESS_UP},         {KEY_DOWN, PRESS_DOWN},     {KEY_LEFT, PRESS_LEFT},
        {KEY_RIGHT, PRESS_RIGHT},   {KEY_PPAGE, PRESS_PAGE_UP}, {KEY_NPAGE, PRESS_PAGE_DOWN},
        {KEY_HOME, PRESS_HOME},     {KEY_END, PRESS_END},       {KEY_DC, PRESS_DELETE},
        {KEY_BTAB, PRESS_BACK_TAB}, {KEY_ENTER, PRESS_ENTER},   {KEY_BACKSPACE, PRESS_BACKSPACE},
    };
    for (int i = 0; i < COUNT_OF(keys); i++)
        if (keys[i].code == code)
            return keys[i].key;
    return 0;
}

bool terminal_read(struct event *event)
{
    wint_t code;
    for (int kind; (kind = get_wch(&code)) != ERR;) {
        *event = (struct event){EVENT_KEY,
                                code == '\n'   ? PRESS_ENTER
                                : code == '\b' ? PRESS_BACKSPACE
                                               : (int)code,
                                0, 0};
        if (kind == KEY_CODE_YES)
            event->key = function_key(code);
        if (kind == KEY_CODE_YES && code == KEY_MOUSE ? read_mouse(event) : event->key != 0)
            return true;
    }
    return false;
}

/* Beyond this, alloc_pair() might take back a pair that is on the screen. */
static bool pairs_are_spent(const struct terminal *terminal)
{
    return terminal->pair_count > 0 && terminal->pair_count >= MIN(COLOR_PAIRS, SHRT_MAX) - 1;
}

/* Pair 0, the terminal's own colours, also stands in when the pairs have run out. */
static int pair_number(struct terminal *terminal, int ink, int paper)
{
    if (ink == DISPLAY_DEFAULT && paper == DISPLAY_DEFAULT)
        return 0;
    const int pair = (pairs_are_spent(terminal) ? find_pair : alloc_pair)(ink, paper);
    terminal->pair_count = MAX(terminal->pair_count, pair);
    return MAX(pair, 0);
}

/* A direct-colour terminal takes the 256 colours by value. */
static int colour_number(const struct terminal *terminal, int colour)
{
    const bool by_value = terminal->display.colours == COLOURS_256 && COLORS >= 1 << 24;
    return by_value && colour != DISPLAY_DEFAULT ? MAX((int)display_palette(colour), 8) : colour;
}

static void put_cell(struct terminal *terminal, int x, int y, const struct cell *cell)
{
    const struct shown_cell shown = display_cell(&terminal->display, cell);
    int pair = pair_number(terminal, colour_number(terminal, shown.ink),
                           colour_number(terminal, shown.paper));
    const attr_t attributes = (shown.flags & CELL_BOLD ? A_BOLD : 0) |
                              (shown.flags & CELL_REVERSE ? A_REVERSE : 0) |
                              (shown.flags & CELL_UNDERLINE ? A_UNDERLINE : 0);
    const wchar_t glyph = wcwidth((wchar_t)shown.glyph) > 0 ? (wchar_t)shown.glyph : L'?';
    cchar_t character;
    setcchar(&character, (wchar_t[]){glyph, (wchar_t)shown.accent, 0}, attributes, 0, &pair);
    mvadd_wch(y, x, &character);
}

static bool looks_the_same(const struct cell *a, const struct cell *b)
{
    return a->glyph == b->glyph && a->ink == b->ink && a->paper == b->paper &&
           a->flags == b->flags && a->accent == b->accent;
}

static void put_cells(struct terminal *terminal, const struct canvas *canvas)
{
    const struct cell *before = terminal->shown.cells;
    if (!before)
        clear();
    for (int i = 0; i < canvas->width * canvas->height; i++)
        if (canvas->cells[i].glyph && !(before && looks_the_same(&before[i], &canvas->cells[i])))
            put_cell(terminal, i % canvas->width, i / canvas->width, &canvas->cells[i]);
}

void terminal_show(struct terminal *terminal, const struct canvas *canvas)
{
    put_cells(terminal, canvas);
    if (pairs_are_spent(terminal)) {
        reset_color_pairs();
        terminal->pair_count = 0;
        terminal_redraw(terminal);
        put_cells(terminal, canvas);
    }
    refresh();
    struct error ignored; /* without the copy, the next frame is sent whole */
    if (canvas_reset(&terminal->shown, canvas->width, canvas->height, &ignored))
        memcpy(terminal->shown.cells, canvas->cells,
               sizeof(struct cell) * canvas->width * canvas->height);
}

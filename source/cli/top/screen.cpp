#include "cli/top/screen.h"

#include "base/text.h"
#include "cli/terminal.h"
#include "cli/top/formats.h"
#include "os_interface/clock.h"

#include <langinfo.h>
#include <unistd.h>

#include <clocale>
#include <deque>
#include <set>
#include <thread>

#define NCURSES_NOMACROS
#include <curses.h>

namespace nadir::cli {
namespace {

using namespace std::chrono_literals;

struct Graph {
    Quantity quantity;
    /// What gives the top of its scale, if anything does.
    std::optional<Quantity> limit;
    double usualTop;
    short colour;
};

constexpr auto graphs = std::to_array<Graph>({
    {Quantity::Use, {}, 100, COLOR_GREEN},
    {Quantity::MemoryUsed, Quantity::MemoryTotal, 1, COLOR_CYAN},
    {Quantity::Power, Quantity::PowerLimit, 10, COLOR_YELLOW},
    {Quantity::Clock, Quantity::ClockLimit, 1000, COLOR_MAGENTA},
    {Quantity::Temperature, {}, 100, COLOR_RED},
});

/// The newest first. A gap is negative.
using History = std::deque<double>;
constexpr size_t longestHistory = 1000;

class Screen {
public:
    Screen(SCREEN *terminal, size_t cards)
        : terminal_(terminal, [](SCREEN *ended) { endwin(), delscreen(ended); }), histories_(cards) {
        cbreak();
        noecho();
        curs_set(0);
        keypad(stdscr, true);
        set_escdelay(50);
        if (!wantsColour(STDOUT_FILENO) || start_color() != OK || use_default_colors() != OK)
            return;
        coloured_ = true;
        for (const Graph &graph : graphs)
            init_pair(graph.colour, graph.colour, -1);
    }

    void add(Sample sample) {
        sample_ = std::move(sample);
        for (size_t card = 0; card < histories_.size(); ++card)
            for (size_t graph = 0; graph < graphs.size(); ++graph) {
                History &history = histories_[card][graph];
                history.push_front(sample_.cards[card].overall(graphs[graph].quantity).value.value_or(-1));
                history.resize(std::min(history.size(), longestHistory));
            }
    }

    void scrollBy(int cards) {
        first_ = std::clamp(first_ + cards, 0, static_cast<int>(histories_.size()) - 1);
    }

    void draw(std::chrono::milliseconds interval) const {
        werase(stdscr);
        const std::string processes = tabulateProcesses(sample_);
        const int processRows = std::min(static_cast<int>(std::ranges::count(processes, '\n')), LINES / 4);
        // The processes are given room before they come, so that the graphs keep their height.
        const int room = LINES - 1 - std::max(processRows, LINES / 8);
        constexpr int leastRows = 1 + graphs.size();
        const int cards = static_cast<int>(sample_.cards.size());
        const int shown = std::clamp(room / leastRows, 1, cards);
        const int first = std::min(first_, cards - shown);

        put(0, 0,
            text(" nadir top   every {:g} s   q: quit{}{:{}}", static_cast<double>(interval.count()) / 1000,
                 shown < cards ? text("   arrows: the other cards of {}", cards) : "", "", COLS),
            A_REVERSE);
        int row = 1;
        for (int card = first; card < first + shown; ++card)
            row = drawCard(card, row, std::max(room / shown, leastRows));
        for (size_t start = 0, end = 0; start < processes.size() && row < LINES; start = end + 1, ++row) {
            end = processes.find('\n', start);
            put(row, 0, processes.substr(start, end - start), start == 0 ? A_BOLD : A_NORMAL);
        }
        if (processes.empty())
            put(row, 1, sample_.cards[first].processes ? "No processes" : "The driver lists no processes",
                A_DIM);
        wrefresh(stdscr);
    }

private:
    static constexpr int labelColumns = 25;

    /// Cut at the right edge, and before it wraps.
    static void put(int row, int column, const std::string &words, attr_t attributes) {
        if (wmove(stdscr, row, column) != OK)
            return;
        wattrset(stdscr, static_cast<int>(attributes));
        winsstr(stdscr, words.c_str());
    }

    static std::string titleOf(const CardState &card) {
        std::string title = text(" {}  {}  {}", card.number, plain(card.name), card.pciAddress);
        std::set<uint32_t> tiles;
        for (const Reading &reading : card.readings)
            if (reading.tile && reading.value && reading.quantity == Quantity::Use)
                tiles.insert(*reading.tile);
        for (const uint32_t tile : tiles)
            title += text("{} {:.0f}%", tile == *tiles.begin() ? "  tiles" : "",
                          card.overall(Quantity::Use, tile).value.value_or(0));
        return title;
    }

    /// Returns the row after it.
    int drawCard(int index, int row, int rows) const {
        const CardState &card = sample_.cards[index];
        put(row++, 0, titleOf(card), A_BOLD);
        const auto &histories = histories_[index];
        const auto hasValues = [](const History &history) { return std::ranges::max(history) >= 0; };
        auto tall = static_cast<int>(std::ranges::count_if(histories, hasValues));
        int spare = rows - 1 - static_cast<int>(graphs.size());
        for (size_t which = 0; which < graphs.size(); ++which) {
            int height = 1;
            if (hasValues(histories[which])) {
                height += (spare + tall - 1) / tall;
                spare -= height - 1;
                --tall;
            }
            drawGraph(card, graphs[which], histories[which], row, height);
            row += height;
        }
        return row;
    }

    void drawGraph(const CardState &card, const Graph &graph, const History &history, int row,
                   int height) const {
        const Reading now = card.overall(graph.quantity);
        const size_t columns = std::min<size_t>(history.size(), std::max(COLS - labelColumns - 1, 0));
        const std::optional<double> limit = graph.limit ? card.overall(*graph.limit).value : std::nullopt;
        double top = std::max(limit.value_or(graph.usualTop), 1.0);
        for (size_t age = 0; age < columns; ++age)
            top = std::max(top, history[age]);

        const attr_t colour = coloured_ ? COLOR_PAIR(graph.colour) : A_NORMAL;
        const char *label = wordsFor(graph.quantity).label;
        put(row, 1, text("{:<11}{:>11}", label, now.value ? describeValue(now) : ""), colour);
        if (!now.value)
            put(row, labelColumns, now.remark, A_DIM);
        else if (height > 1)
            put(row + 1, 1,
                text("{:>22.22}", !now.remark.empty() ? now.remark
                                  : limit             ? "of " + describeValue({graph.quantity, "", {}, limit})
                                                      : ""),
                A_DIM);

        const std::wstring_view blocks = unicode_ ? L" ▁▂▃▄▅▆▇█" : L" __--==##";
        wattrset(stdscr, static_cast<int>(colour));
        for (size_t age = 0; age < columns; ++age) {
            // The thinnest block tells 0 from a gap. The top eighth stays free, to part it from the graph
            // above.
            const int eighths =
                history[age] < 0 ? 0
                                 : 1 + static_cast<int>(std::lround(history[age] / top * (8 * height - 2)));
            for (int level = 0; 8 * level < eighths; ++level)
                if (wmove(stdscr, row + height - 1 - level, COLS - 2 - static_cast<int>(age)) == OK)
                    waddnwstr(stdscr, &blocks[std::min(eighths - 8 * level, 8)], 1);
        }
    }

    std::unique_ptr<SCREEN, void (*)(SCREEN *)> terminal_;
    const bool unicode_ = std::string_view(nl_langinfo(CODESET)) == "UTF-8";
    bool coloured_ = false;
    Sample sample_;
    std::vector<std::array<History, graphs.size()>> histories_;
    int first_ = 0;
};

/// Follows keys and changes of size until the deadline. Returns false if the user leaves.
bool attend(Screen &screen, std::chrono::milliseconds interval, os::Deadline deadline) {
    for (auto now = os::Clock::now(); now < deadline; now = os::Clock::now()) {
        wtimeout(stdscr,
                 static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(deadline - now).count()));
        const int key = wgetch(stdscr);
        constexpr int escape = 27;
        if (key == 'q' || key == 'Q' || key == escape)
            return false;
        if (key == ERR) {
            // It comes at once where the input has ended.
            std::this_thread::sleep_until(deadline);
            break;
        }
        screen.scrollBy(key == KEY_DOWN || key == KEY_RIGHT ? 1 : key == KEY_UP || key == KEY_LEFT ? -1 : 0);
        screen.draw(interval);
    }
    return true;
}

} // namespace

bool showScreen(std::vector<Card> &cards, std::chrono::milliseconds interval, uint64_t count) {
    std::setlocale(LC_CTYPE, "");
    SCREEN *terminal = newterm(nullptr, stdout, stdin);
    if (terminal == nullptr)
        return false;
    Screen screen(terminal, cards.size());
    std::this_thread::sleep_for(std::min(interval, 200ms));
    for (uint64_t taken = 0; (count == 0 || taken < count) && isatty(STDOUT_FILENO) != 0; ++taken) {
        const os::Deadline next = os::Clock::now() + interval;
        screen.add(takeSample(cards, 0.004));
        screen.draw(interval);
        if (!attend(screen, interval, next))
            break;
    }
    return true;
}

} // namespace nadir::cli

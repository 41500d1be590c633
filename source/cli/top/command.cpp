#include "base/error.h"
#include "cli/commands.h"
#include "cli/installation.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "cli/top/formats.h"
#include "cli/top/screen.h"
#include "os_interface/clock.h"

#include <unistd.h>

#include <thread>

namespace nadir::cli {
namespace {

using std::chrono::milliseconds;

struct Watch {
    std::string driver;
    std::string cards;
    std::optional<std::string> interval;
    std::optional<std::string> count;
    bool json = false;
    bool csv = false;
    bool prometheus = false;
    bool plain = false;
};

/// "0.5", "0,5", "2s", "500 ms"
milliseconds readInterval(const std::string &typed) {
    std::string number = lowercase(trim(typed));
    const bool inMilliseconds = number.ends_with("ms");
    number.resize(number.size() - (inMilliseconds ? 2 : number.ends_with('s') ? 1 : 0));
    // "1,000" may be a thousand.
    if (const size_t comma = number.find(','); comma != std::string::npos && trim(number).size() - comma != 4)
        number[comma] = '.';
    const double value = parseNumber<double>(number).value_or(0) * (inMilliseconds ? 1 : 1000);
    if (!(value >= 10 && value <= 86'400'000))
        throw CLI::ValidationError(
            "--interval", text("{} is not a time from 10 ms to a day, such as 0.5 or 500ms", quote(typed)));
    return milliseconds(std::llround(value));
}

std::vector<Card> chooseCards(const std::string &typed) {
    std::vector<Card> all = Card::findAll();
    if (all.empty())
        fail(ZE_RESULT_ERROR_UNINITIALIZED, "no driver has a card to watch; nadir doctor says why");
    std::set<size_t> numbers;
    for (const std::string_view word : split(typed, ",; ")) {
        const size_t number = parseNumber<size_t>(word).value_or(all.size());
        if (number >= all.size())
            throw CLI::ValidationError(
                "--device", text("there is no card {}; the last is {}", quote(word), all.size() - 1));
        numbers.insert(number);
    }
    std::vector<Card> chosen;
    for (size_t number = 0; number < all.size(); ++number)
        if (numbers.empty() || numbers.contains(number))
            chosen.push_back(std::move(all[number]));
    return chosen;
}

void watch(const Watch &options) {
    const milliseconds interval = readInterval(options.interval.value_or("1"));
    const bool live =
        !options.json && !options.csv && !options.prometheus && !options.plain && isTerminal(STDOUT_FILENO);
    const uint64_t count = options.count ? readWhole("--count", *options.count) : 0;
    selectDriver(chooseDriver(options.driver));
    std::vector<Card> cards = chooseCards(options.cards);
    if (live && showScreen(cards, interval, count))
        return;

    if (options.csv)
        std::cout << csvHeading();
    const bool once = !options.count && (!options.interval || options.prometheus);
    os::Deadline next = os::Clock::now();
    for (uint64_t taken = 0; once ? taken == 0 : count == 0 || taken < count; ++taken) {
        next = std::max(next + (once && !options.interval ? milliseconds(250) : interval), os::Clock::now());
        std::this_thread::sleep_until(next);
        const Sample sample = takeSample(cards);
        std::cout << (options.json         ? dump(toJson(sample)) + '\n'
                      : options.csv        ? toCsv(sample)
                      : options.prometheus ? toPrometheus(sample)
                                           : toTable(sample));
        flush(std::cout, "the standard output");
    }
}

} // namespace

void addTop(CLI::App &parser) {
    const auto options = std::make_shared<Watch>();
    CLI::App &command =
        *parser.add_subcommand("top", "Watch use, memory, power, clocks, temperature and processes");
    command.add_option("-d,--device", options->cards, "The cards to watch, such as 0,2")->type_name("LIST");
    command.add_option("-i,--interval", options->interval, "Seconds between samples (1)")->type_name("TIME");
    command.add_option("-n,--count", options->count, "Stop after this many samples; 0 is never")
        ->type_name("N");
    const std::array formats{
        command.add_flag("--json", options->json, "Print a line of JSON for each sample"),
        command.add_flag("--csv", options->csv, "Print a row of CSV for each card and sample"),
        command.add_flag("--prometheus", options->prometheus, "Print Prometheus's text format"),
        command.add_flag("--plain", options->plain, "Print a table, as in a pipe")};
    for (size_t format = 1; format < formats.size(); ++format)
        for (CLI::Option *other : std::span(formats).first(format))
            formats[format]->excludes(other);
    addDriverOption(command, options->driver);
    command.footer(
        "On a terminal it draws graphs until q is pressed. Otherwise it prints one sample, unless\n"
        "--interval or --count asks for more.\n\n"
        "Examples:\n"
        "  nadir top\n"
        "  nadir top --csv --interval 0.5 > log.csv\n"
        "  nadir top --json | jq '.cards[0].power_watts'");
    command.callback([options] { watch(*options); });
}

} // namespace nadir::cli

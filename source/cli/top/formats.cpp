#include "cli/top/formats.h"

#include "base/text.h"
#include "cli/terminal.h"

#include <fmt/chrono.h>
#include <unistd.h>

namespace nadir::cli {
namespace {

constexpr std::array headlines{Quantity::Use,   Quantity::MemoryUsed, Quantity::MemoryTotal,
                               Quantity::Power, Quantity::Clock,      Quantity::Temperature};

std::string isoTime(std::chrono::system_clock::time_point time) {
    const auto milliseconds = std::chrono::floor<std::chrono::milliseconds>(time.time_since_epoch()).count();
    return text("{:%FT%T}.{:03}Z", fmt::gmtime(static_cast<std::time_t>(milliseconds / 1000)),
                milliseconds % 1000);
}

/// Whole numbers stay whole, and no more digits are given than any sensor has.
Json numberOf(const Reading &reading) {
    if (!reading.value)
        return {};
    const double value = std::round(*reading.value * 1000) / 1000;
    return wordsFor(reading.quantity).unit[0] == '\0' ? Json(static_cast<uint64_t>(*reading.value))
                                                      : Json(value);
}

std::span<const Process> processesOf(const CardState &card) {
    return card.processes ? std::span(*card.processes) : std::span<const Process>();
}

std::string csvText(std::string_view words) {
    std::string field = "\"";
    // A spreadsheet would take it for a formula.
    if (words.find_first_of("=+-@") == 0)
        field += '\'';
    for (const char c : plain(words))
        field.append(c == '"' ? 2 : 1, c);
    return field + '"';
}

std::string prometheusLabel(std::string_view name, std::string_view words) {
    // What plain() leaves needs the two escapes that the formats share, and no other.
    return text("{}={:?}", name, plain(words));
}

void addFamily(std::string &page, const std::string &name, std::string_view help, const char *type,
               const std::vector<std::string> &series) {
    if (!series.empty())
        page += text("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
    for (const std::string &line : series)
        page += text("{}{}\n", name, line);
}

} // namespace

Json toJson(const Sample &sample) {
    Json cards = Json::array();
    for (const CardState &card : sample.cards) {
        Json &entry = cards.emplace_back(
            Json{{"number", card.number},
                 {"name", card.name},
                 {"uuid", card.uuid},
                 {"pci_address", card.pciAddress.empty() ? Json() : Json(card.pciAddress)}});
        for (const Quantity quantity : headlines)
            entry[wordsFor(quantity).key] = numberOf(card.overall(quantity));
        entry["sensors"] = Json::array();
        for (const Reading &reading : card.readings)
            entry["sensors"].push_back({{"quantity", wordsFor(reading.quantity).key},
                                        {"sensor", reading.sensor},
                                        {"tile", orNull(reading.tile)},
                                        {"value", numberOf(reading)},
                                        {"remark", reading.remark.empty() ? Json() : Json(reading.remark)}});
        entry["processes"] = card.processes ? Json::array() : Json();
        for (const Process &process : processesOf(card))
            entry["processes"].push_back({{"pid", process.id},
                                          {"name", process.name},
                                          {"memory_bytes", process.memoryBytes},
                                          {"engines", process.engines}});
    }
    return {{"time", isoTime(sample.time)}, {"cards", cards}};
}

std::string csvHeading() {
    std::string line = "time,card,name";
    for (const Quantity quantity : headlines)
        line += text(",{}", wordsFor(quantity).key);
    return line + ",processes\n";
}

std::string toCsv(const Sample &sample) {
    std::string lines;
    for (const CardState &card : sample.cards) {
        lines += text("{},{},{}", isoTime(sample.time), card.number, csvText(card.name));
        for (const Quantity quantity : headlines) {
            const Json number = numberOf(card.overall(quantity));
            lines += "," + (number.is_null() ? "" : number.dump());
        }
        std::vector<std::string> processes;
        for (const Process &process : processesOf(card)) {
            std::string &entry = processes.emplace_back(text("{} ", process.id));
            for (const char c : process.name)
                entry += c == ';' ? "\\x3b" : std::string(1, c);
        }
        lines += text(",{}\n", csvText(text("{}", fmt::join(processes, "; "))));
    }
    return lines;
}

std::string toPrometheus(const Sample &sample) {
    std::vector<std::string> cards;
    std::vector<std::string> processes;
    std::map<Quantity, std::vector<std::string>> readings;
    for (const CardState &card : sample.cards) {
        cards.push_back(text(R"({{card="{}",{},uuid="{}",pci_address="{}"}} 1)", card.number,
                             prometheusLabel("name", card.name), card.uuid, card.pciAddress));
        for (const Reading &reading : card.readings)
            if (reading.value)
                readings[reading.quantity].push_back(text(R"({{card="{}",tile="{}",sensor="{}"}} {})",
                                                          card.number,
                                                          reading.tile ? std::to_string(*reading.tile) : "",
                                                          reading.sensor, numberOf(reading).dump()));
        for (const Process &process : processesOf(card))
            processes.push_back(text(R"({{card="{}",pid="{}",{}}} {})", card.number, process.id,
                                     prometheusLabel("name", process.name), process.memoryBytes));
    }
    std::string page;
    addFamily(page, "nadir_card_info", "What each card is", "gauge", cards);
    for (const auto &[quantity, series] : readings) {
        const bool counts = quantity == Quantity::Energy;
        addFamily(page, text("nadir_{}{}", wordsFor(quantity).key, counts ? "_total" : ""),
                  wordsFor(quantity).label, counts ? "counter" : "gauge", series);
    }
    addFamily(page, "nadir_process_memory_bytes", "A process's memory on a card", "gauge", processes);
    return page;
}

std::string tabulateProcesses(const Sample &sample) {
    std::vector<std::vector<std::string>> rows{{"PID", "Card", "Memory", "Engines", "Process"}};
    for (const CardState &card : sample.cards)
        for (const Process &process : processesOf(card))
            rows.push_back({std::to_string(process.id), std::to_string(card.number),
                            describeBytes(static_cast<double>(process.memoryBytes)),
                            process.engines.empty() ? "-" : text("{}", fmt::join(process.engines, ",")),
                            plain(process.name)});
    return rows.size() > 1 ? tabulate(rows, 3) : "";
}

std::string toTable(const Sample &sample) {
    std::vector<std::vector<std::string>> rows{{"Card"}};
    for (const Quantity quantity : headlines)
        rows[0].emplace_back(wordsFor(quantity).label);
    rows[0].emplace_back("Name");
    for (const CardState &card : sample.cards) {
        auto &row = rows.emplace_back(1, std::to_string(card.number));
        for (const Quantity quantity : headlines) {
            const Reading reading = card.overall(quantity);
            row.push_back(reading.value ? describeValue(reading) : "-");
        }
        row.push_back(plain(card.name));
    }
    return isoTime(sample.time) + '\n' + tabulate(rows, 1 + headlines.size()) + tabulateProcesses(sample);
}

std::string toSensorList(const Sample &sample) {
    std::string list;
    for (const CardState &card : sample.cards) {
        list += styled(STDOUT_FILENO, Style::Bold,
                       text("Sensors of card {}: {}", card.number, plain(card.name))) +
                '\n';
        std::vector<Reading> readings = card.readings;
        std::ranges::sort(readings, {},
                          [](const Reading &one) { return std::tie(one.quantity, one.tile, one.sensor); });
        for (const Reading &reading : readings)
            list += text("  {:<15}{:<22}{}{}\n", wordsFor(reading.quantity).label,
                         reading.sensor + (reading.tile ? text(", tile {}", *reading.tile) : ""),
                         describeValue(reading),
                         reading.value && !reading.remark.empty() ? ", " + reading.remark : "");
    }
    return list;
}

} // namespace nadir::cli

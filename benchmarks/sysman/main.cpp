// A plain client of the loader that reads Intel GPUs under any driver. It changes no setting.
#include "sensors.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <thread>

namespace probe {
namespace {

constexpr const char *usage = R"(usage: sysman_probe COMMAND
  core                     print the core properties of each Intel GPU
  getters                  print what each Sysman getter answers
  rates                    print how fast each counter rises, per unit of its timestamp
  sensors                  list the sensors that answer
  init                     time zesInit
  time POLLS [SENSOR...]   time zesInit, the first poll, and POLLS more of all sensors or of these
  soak POLLS               poll all sensors, now and then the processes, and print the footprint
)";

void poll(const std::vector<Sensor> &sensors) {
    for (const Sensor &sensor : sensors)
        zello::check(sensor.read().result, sensor.key.text.c_str());
}

/// Prints the median seconds. The two writes also mark the phase in a trace of system calls.
void timePhase(const std::string &name, size_t repeats, const std::function<void()> &phase) {
    std::vector<std::chrono::duration<double>> times(repeats);
    std::cout << name << " = " << std::flush;
    for (auto &time : times) {
        const auto start = std::chrono::steady_clock::now();
        phase();
        time = std::chrono::steady_clock::now() - start;
    }
    std::ranges::sort(times);
    std::cout << times[repeats / 2].count() << '\n' << std::flush;
}

void timeInit() {
    timePhase("init", 1, [] { CHECK(zesInit(0)); });
}

void showTimes(size_t polls, std::span<const std::string> names) {
    timeInit();
    // A driver could make zesInit quick by leaving its work to this phase.
    std::vector<Sensor> sensors;
    timePhase("first", 1, [&] { sensors = findSensors(names); });
    timePhase("poll", polls, [&] { poll(sensors); });
    if (const std::vector<Sensor> lists = names.empty() ? findProcessLists() : std::vector<Sensor>{};
        !lists.empty())
        timePhase("processes", 1, [&] { poll(lists); });
}

void showRates() {
    CHECK(zesInit(0));
    const std::vector<Sensor> sensors = findSensors();
    std::vector<Sample> before;
    before.reserve(sensors.size());
    for (const Sensor &sensor : sensors)
        before.push_back(sensor.read());
    std::this_thread::sleep_for(std::chrono::seconds(1));
    for (size_t i = 0; i < sensors.size(); ++i)
        if (const Sample after = sensors[i].read(); after.timestamp != before[i].timestamp)
            show(sensors[i].key / "rate", static_cast<double>(after.count - before[i].count) /
                                              static_cast<double>(after.timestamp - before[i].timestamp));
}

void showSensors() {
    CHECK(zesInit(0));
    for (const Sensor &sensor : findSensors())
        show(sensor.key, std::string("answers"));
}

void showFootprint(const Key &key) {
    const struct mallinfo2 heap = mallinfo2();
    long allPages = 0;
    long residentPages = 0;
    std::ifstream("/proc/self/statm") >> allPages >> residentPages;
    show(key / "resident", residentPages * sysconf(_SC_PAGESIZE));
    show(key / "heap", heap.uordblks + heap.hblkhd);
    // The listing holds one itself.
    show(key / "descriptors", std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}) - 1);
}

void soak(size_t polls) {
    CHECK(zesInit(0));
    const std::vector<Sensor> sensors = findSensors();
    const std::vector<Sensor> lists = findProcessLists();
    for (size_t done = 1; done <= polls; ++done) {
        poll(sensors);
        if (done % 100 == 1)
            poll(lists);
        // The first report makes the buffers and touches the code that the later ones use.
        if (done == 1 || done == polls / 100 || done == polls / 10 || done == polls)
            showFootprint({std::to_string(done)});
    }
}

/// 0 unless the whole text is a count.
size_t parseCount(const std::string &text) {
    size_t count = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    return error == std::errc() && *end == '\0' ? count : 0;
}

bool run(std::span<const std::string> words) {
    const std::string command = words.empty() ? "" : words[0];
    const size_t polls = words.size() > 1 ? parseCount(words[1]) : 0;
    if (command == "core" && words.size() == 1)
        showCoreProperties();
    else if (command == "getters" && words.size() == 1)
        showSysmanGetters();
    else if (command == "rates" && words.size() == 1)
        showRates();
    else if (command == "sensors" && words.size() == 1)
        showSensors();
    else if (command == "init" && words.size() == 1)
        timeInit();
    else if (command == "time" && polls != 0)
        showTimes(polls, words.subspan(2));
    else if (command == "soak" && polls != 0 && words.size() == 2)
        soak(polls);
    else
        return false;
    return true;
}

} // namespace
} // namespace probe

int main(int count, char **values) try {
    if (probe::run(std::vector<std::string>(values + 1, values + count)))
        return 0;
    std::cerr << probe::usage;
    return 2;
} catch (const std::exception &error) {
    std::cerr << "sysman_probe: " << error.what() << '\n';
    return 1;
}

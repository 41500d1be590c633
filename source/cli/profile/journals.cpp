#include "cli/profile/journals.h"

#include "base/text.h"
#include "os_interface/files.h"
#include "profiler/records.h"

#include <cxxabi.h>

#include <array>
#include <fstream>
#include <memory>

namespace nadir::cli {
namespace {

using profiler::Record;

/// SYCL names a kernel by the mangled name of a type.
std::string demangled(const std::string &name) {
    if (!name.starts_with("_Z"))
        return name;
    const std::unique_ptr<char, void (*)(void *)> result(
        abi::__cxa_demangle(name.c_str() + (name.starts_with("_ZTS") ? 4 : 0), nullptr, nullptr, nullptr),
        std::free);
    return result ? result.get() : name;
}

class JournalReader {
public:
    JournalReader(Summary &summary, Timeline *timeline, uint32_t &tracks)
        : summary_(summary),
          timeline_(timeline),
          tracks_(tracks),
          firstTrack_(tracks),
          firstCounter_(summary.counters.size()) {}

    /// A process that is killed may leave a part of a record.
    void read(std::ifstream file) {
        std::string bytes;
        for (Record record{}; file.read(reinterpret_cast<char *>(&record), sizeof record);) {
            bytes.resize(record.textBytes);
            if (!file.read(bytes.data(), record.textBytes))
                break;
            Strings strings;
            for (size_t at = 0, which = 0; at < bytes.size() && which < strings.size();
                 at += strings[which++].size() + 1)
                strings[which] = &bytes[at];
            take(record, strings);
        }
        if (!isWhole_)
            summary_.notes.insert(
                "A process has not ended through exit(), so its last 50 ms may be missing.");
    }

private:
    using Strings = std::array<std::string, 3>;
    struct Named {
        Summary::Times *times;
        std::string label;
    };

    void take(const Record &record, const Strings &strings) {
        using enum Record::Kind;
        switch (record.kind) {
        case Process:
            ++summary_.processes;
            process_ = record.id;
            return timeline_ != nullptr ? timeline_->nameProcess(process_, strings[0]) : void();
        case Kernel:
        case Transfer: {
            const std::string name = demangled(strings[0]);
            return names_.push_back({&(record.kind == Kernel ? summary_.kernels : summary_.transfers)[name],
                                     Timeline::labelOf(name, record.kind == Kernel ? "kernel" : "transfer")});
        }
        case Track:
            return timeline_ != nullptr ? timeline_->nameTrack(process_, tracks_++, strings[0]) : void();
        case Run:
            return addRun(record);
        case Untimed:
            ++names_.at(record.id).times->untimed;
            return;
        case Samples: {
            const bool hasLine = record.id != 0;
            summary_.samples[{demangled(strings[0]), hasLine ? strings[1] : "",
                              hasLine ? record.id : static_cast<uint64_t>(record.start)}] += record.value;
            return;
        }
        case SummedMetric:
        case AveragedMetric:
            return summary_.counters.push_back(
                {process_, {strings[2], strings[0], strings[1], record.kind == SummedMetric}});
        case Count:
            return addCount(record);
        case Note:
            summary_.notes.insert(strings[0]);
            return;
        case End:
            isWhole_ = true;
        }
    }

    void addRun(const Record &record) {
        const auto &[times, label] = names_.at(record.id);
        ++times->calls;
        times->total += record.duration;
        times->shortest = std::min(times->shortest, record.duration);
        times->longest = std::max(times->longest, record.duration);
        if (timeline_ != nullptr)
            timeline_->addRun(process_, firstTrack_ + record.track, label, record.start, record.duration);
    }

    void addCount(const Record &record) {
        Summary::Counter &counter = summary_.counters.at(firstCounter_ + record.id).second;
        const auto duration = static_cast<double>(std::max<int64_t>(record.duration, 1));
        counter.sum += counter.addsUp ? record.value : record.value * duration;
        counter.duration += duration;
        if (timeline_ != nullptr)
            timeline_->addCount(process_,
                                text("Device {}, {} ({}{})", counter.device, counter.name, counter.unit,
                                     counter.addsUp ? "/s" : ""),
                                record.start,
                                counter.addsUp ? record.value / duration * std::nano::den : record.value);
    }

    Summary &summary_;
    Timeline *timeline_;
    /// How many all the files have had.
    uint32_t &tracks_;
    const uint32_t firstTrack_;
    const size_t firstCounter_;
    uint32_t process_ = 0;
    bool isWhole_ = false;
    std::vector<Named> names_;
};

} // namespace

Summary readJournals(const std::filesystem::path &folder, Timeline *timeline) {
    std::vector<os::FileFacts> files = os::listFiles(folder);
    std::ranges::sort(files, {}, &os::FileFacts::name);
    Summary summary;
    uint32_t tracks = 0;
    for (const os::FileFacts &file : files)
        JournalReader(summary, timeline, tracks).read(std::ifstream(folder / file.name, std::ios::binary));
    return summary;
}

} // namespace nadir::cli

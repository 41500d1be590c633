#pragma once

#include "profiler/journal.h"
#include "profiler/stream.h"

#include <nadir/nadir.h>

#include <map>
#include <memory>
#include <set>

namespace nadir::profiler {

/// Streams IP samples and counters into the journal, from each device that the program uses. Any thread may
/// use it. What a device refuses becomes a note.
class Meters {
public:
    explicit Meters(Journal &journal) : journal_(journal) {}

    void addDevice(ze_device_handle_t device);
    void addModule(ze_module_handle_t module);
    /// Before the driver is told, while its samples can still be placed.
    void dropModule(ze_module_handle_t module);

    void collect();
    void finish();

private:
    struct Meter {
        std::string number;
        nadir_pfnModuleLocateAddress_t locate = nullptr;
        std::unique_ptr<Stream> samples;
        std::unique_ptr<Stream> counters;
        /// By sub-device: when its last counts ended.
        std::vector<int64_t> countedUntil;
        int64_t opened = 0;
        /// By sub-device and column.
        std::map<std::pair<size_t, size_t>, uint32_t> metricIds;
    };

    void open(Meter &meter, const Place &place);
    void collectSamples(Meter &meter);
    void collectCounts(Meter &meter);
    void addCount(Meter &meter, size_t set, size_t column, std::span<const zet_typed_value_t> rows,
                  int64_t now);

    std::mutex mutex_;
    Journal &journal_;
    std::map<ze_device_handle_t, Meter> meters_;
    std::set<ze_device_handle_t> seen_;
    std::set<ze_module_handle_t> modules_;
    uint32_t metricCount_ = 0;
};

} // namespace nadir::profiler

// How busy a card's engines are: from the PMU, or, where that is refused, from what its clients say.
#pragma once

#include "devices/intel/sysman/linux/clients.h"
#include "os_interface/linux/pmu.h"

namespace nadir::intel {

class Activity {
public:
    /// Some engines, whose mean activity one handle gives. Only Activity touches the rest.
    struct Meter {
        /// Positions in Hardware::engines.
        std::vector<size_t> engines;
        /// Of SR-IOV; 0 is the physical one.
        uint32_t function = 0;

        /// The sample that it last gave, and what that said.
        const void *source = nullptr;
        uint64_t sampleNumber = 0;
        double seconds = 0;
        double totalSeconds = 0;
        uint64_t timestamp = 0;
    };

    Activity(Card &card, Clients &clients) : card_(card), clients_(clients) {}

    /// Any thread may call these.
    zes_engine_stats_t read(Meter &meter);
    /// Lets go of the PMU until the next reading.
    void close();

private:
    /// Every engine at one moment. A poll of many meters costs one sample.
    struct Sample {
        uint64_t number = 0;
        uint64_t timestamp = 0;
        /// By position in Hardware::engines.
        std::vector<double> seconds;
    };

    struct Pmu {
        struct Counter {
            size_t active;
            std::optional<size_t> total;
        };
        std::unique_ptr<os::PmuGroup> group;
        /// By engine; empty for one that the PMU does not count, as `refusal` explains.
        std::vector<std::optional<Counter>> counters;
        ze_result_t refusalCode = ZE_RESULT_SUCCESS;
        std::string refusal;
        std::vector<uint64_t> raw;
        Sample sample;
    };

    Pmu openPmu(uint32_t function) const;
    void samplePmu(Pmu &pmu);
    void sampleClients();
    /// Null while the card sleeps and has no PMU open.
    const Sample *sampleFor(const Meter &meter);

    Card &card_;
    Clients &clients_;
    std::mutex mutex_;
    /// By function. xe keeps a card awake while its PMU is open, so that waits until activity is asked for.
    std::map<uint32_t, Pmu> pmus_;
    Sample clientSample_;
    uint64_t samples_ = 0;
};

} // namespace nadir::intel

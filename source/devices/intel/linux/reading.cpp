#include "devices/intel/linux/reading.h"

#include "base/log.h"
#include "os_interface/linux/sysfs.h"

namespace nadir::intel {

void failAsleep(const Card &card) {
    fail(ZE_RESULT_ERROR_DEVICE_IN_LOW_POWER_STATE,
         "the GPU at {} is suspended, and this reading would wake it", card.slot());
}

Reading::Reading(const Card &card, fs::path path)
    : card_(card), file_(std::move(path), renumbered), exists_(os::exists(this->path())) {
    refresh();
}

int64_t Reading::get(bool asleep) {
    if (!asleep)
        return last_ = os::requireNumber(file_.readText(), file_.path());
    const int64_t last = last_;
    if (last == none)
        failAsleep(card_);
    return last;
}

void Reading::refresh() noexcept {
    try {
        getOr(false, 0);
    } catch (const std::exception &) {
        last_ = none; // Whoever wants the value gets the error.
    }
}

void apply(std::span<const Change> changes) {
    // Whatever can be known to fail does so before anything is written.
    std::vector<os::AttributeWriter> writers;
    std::vector<int64_t> before;
    for (const Change &change : changes) {
        writers.emplace_back(change.file->path());
        before.push_back(change.file->get(false));
    }
    size_t done = 0;
    try {
        for (; done < changes.size(); ++done)
            writers[done].write(std::to_string(changes[done].value));
    } catch (const std::exception &) {
        while (done-- != 0) {
            try {
                os::AttributeWriter(changes[done].file->path()).write(std::to_string(before[done]));
            } catch (const Error &error) {
                log(LogLevel::Warning, text("a refused setting stays half made: {}", error.what()));
            }
        }
        throw;
    }
    for (const Change &change : changes)
        change.file->refresh();
}

} // namespace nadir::intel

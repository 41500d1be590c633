#pragma once

#include "profiler/records.h"

#include <initializer_list>
#include <mutex>
#include <string>
#include <string_view>

namespace nadir::profiler {

/// This process's file of records. Any thread may use it.
class Journal {
public:
    Journal();

    void add(Record record, std::initializer_list<std::string_view> strings = {});
    void note(std::string_view sentence) { add({Record::Kind::Note}, {sentence}); }
    /// What has been flushed survives the process, however that ends.
    void flush();

private:
    std::mutex mutex_;
    const std::string path_;
    std::string unwritten_;
    bool failed_ = false;
};

} // namespace nadir::profiler

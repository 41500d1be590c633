#include "profiler/journal.h"

#include "base/log.h"
#include "base/text.h"
#include "os_interface/process.h"

#include <unistd.h>

#include <cstring>
#include <fstream>

namespace nadir::profiler {

// A program that a process executes has the same id.
Journal::Journal()
    : path_(text("{}/{:020}-{}", os::environmentVariable(folderVariable), os::rawMonotonicTime().count(),
                 getpid())) {
    add({Record::Kind::Process, static_cast<uint32_t>(getpid())}, {program_invocation_short_name});
}

void Journal::add(Record record, std::initializer_list<std::string_view> strings) {
    for (const std::string_view string : strings)
        record.textBytes += static_cast<uint32_t>(string.size() + 1);
    const std::lock_guard lock(mutex_);
    unwritten_.append(reinterpret_cast<const char *>(&record), sizeof record);
    for (const std::string_view string : strings)
        unwritten_.append(string).push_back('\0');
}

void Journal::flush() {
    const std::lock_guard lock(mutex_);
    // It is opened each time, as a program may close descriptors that it does not know.
    if (!unwritten_.empty() && !failed_ &&
        !(std::ofstream(path_, std::ios::binary | std::ios::app) << unwritten_ << std::flush)) {
        failed_ = true;
        log(LogLevel::Error,
            text("the profile ends here, as {} cannot be written: {}", quote(path_), std::strerror(errno)));
    }
    unwritten_.clear();
}

} // namespace nadir::profiler

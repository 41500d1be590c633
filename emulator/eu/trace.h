// With NADIR_EMULATE_TRACE=FILE, each walker appends a line of JSON to that file.
#pragma once

#include "eu/code.h"
#include "eu/data_port.h"

#include <string>

namespace nadir::emulator::eu {

class Trace {
public:
    /// Takes note of the payload and the code, while they are sure to be there.
    Trace(const Launch &launch, const Code &code, const Memory &memory);

    /// `error` is empty if the walker came to its end.
    void write(const DataPort &port, std::uint64_t steps, std::string_view error) const;

private:
    const char *path_;
    std::string fields_;
};

} // namespace nadir::emulator::eu

#pragma once

#include "opencl/errors.h"

#include <cstring>
#include <ranges>

namespace nadir::opencl {

/// The last three parameters of each clGet*Info, through which it gives its answer.
struct Query {
    size_t room;
    void *value;
    size_t *size;

    /// `T` is the type that the specification names.
    template <class T>
    void give(std::type_identity_t<T> answer) const {
        giveAll(std::span(&answer, 1));
    }

    void giveAll(const std::ranges::contiguous_range auto &items) const {
        const auto bytes = std::as_bytes(std::span(items));
        if (announce(bytes.size()) && !bytes.empty())
            std::memcpy(value, bytes.data(), bytes.size());
    }

    void giveText(const std::string &answer) const { giveAll(std::span(answer.c_str(), answer.size() + 1)); }

    /// Gives the answer's size, and returns whether the application wants the answer too.
    bool announce(size_t bytes) const {
        if (value != nullptr && room < bytes)
            refuse(CL_INVALID_VALUE, "param_value_size is {}, and the value has {} bytes", room, bytes);
        if (size != nullptr)
            *size = bytes;
        return value != nullptr;
    }
};

[[noreturn]] inline void refuseQuery(cl_uint name) {
    refuse(CL_INVALID_VALUE, "param_name is {:#x}, which this object does not have", name);
}

} // namespace nadir::opencl

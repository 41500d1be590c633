// Requests to Intel's kernel-mode driver, and what its answers mean.
#pragma once

#include "devices/intel/windows/requests.h"

#include <atomic>
#include <cstring>

namespace nadir::intel::kmd {

class Reply {
public:
    Reply(const Request &request, os::KmdReply reply);

    bool hasSucceeded() const { return reply_.code == 0; }
    /// Throws the Error of a request that has failed.
    void check() const;
    /// False if the GPU has no such thing. A failure that may pass is an Error.
    bool isOffered() const;

    size_t size() const { return reply_.data.size(); }

    /// The start of its data. Throws if it has failed, or is too short.
    template <class T = uint32_t>
    T value() const {
        requireBytes(sizeof(T));
        T result{};
        std::memcpy(&result, reply_.data.data(), sizeof result);
        return result;
    }

    template <class T>
    T valueOr(T absent) const {
        return isOffered() ? value<T>() : absent;
    }

    bool isTrue() const { return valueOr<uint8_t>(0) != 0; }

private:
    void requireBytes(size_t bytes) const;

    const char *name_;
    bool isSetter_;
    os::KmdReply reply_;
};

using Replies = std::vector<Reply>;

/// Any thread may use it.
class Driver {
public:
    Driver(os::DisplayAdapter &adapter, uint32_t escapeCode) : adapter_(adapter), escapeCode_(escapeCode) {}

    /// In one escape. Each may fail alone.
    Replies ask(const Requests &requests);
    Reply ask(const Request &request) { return ask(Requests{request}).front(); }

    /// Sends setters, and throws if one fails. `undo` is then sent, to take back those that have not.
    void command(const Requests &setters, const Requests &undo = {});
    /// The same for values that can be read as they are set.
    void change(const Requests &setters);

    /// Grows with every command, after which earlier readings are stale.
    uint64_t commandCount() const { return commandCount_; }

private:
    os::DisplayAdapter &adapter_;
    const uint32_t escapeCode_;
    std::mutex changing_;
    std::atomic<uint64_t> commandCount_{0};
};

} // namespace nadir::intel::kmd

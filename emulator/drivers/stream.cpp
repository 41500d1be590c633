#include "drivers/stream.h"

#include <fmt/format.h>

#include <poll.h>

namespace nadir::emulator {

Reply Stream::install(Machine &machine, const std::shared_ptr<Stream> &stream, const char *name, int flags) {
    stream->path = fmt::format("anon_inode:[{}]", name);
    Reply reply = machine.files.add(stream, O_RDONLY | flags);
    machine.workers.push_back(stream);
    stream->card_.counters();
    ++stream->binding_->powerHolders;
    ++stream->binding_->openStreams.at(stream->tile_);
    return reply;
}

bool Stream::closed() const {
    pollfd end{.fd = backing.get()};
    return poll(&end, 1, 0) > 0;
}

Progress Stream::work() {
    if (!closed() && !binding_->ended) {
        setReadable(update());
        return Progress::waiting;
    }
    if (!std::exchange(stopped_, true) && !binding_->ended) {
        card_.counters();
        --binding_->powerHolders;
        --binding_->openStreams.at(tile_);
        stop();
    }
    return Progress::idle;
}

// The program polls the pipe itself, so that holds a byte for as long as there is something to read.
void Stream::setReadable(bool readable) {
    if (std::exchange(readable_, readable) == readable)
        return;
    char byte = 0;
    std::ignore = readable ? ::write(backing.get(), &byte, 1)
                           : ::read(reopen(backing, O_RDONLY | O_NONBLOCK).get(), &byte, 1);
}

bool Stream::blocks(const Caller &caller) {
    // fcntl goes to the real kernel.
    const std::string info =
        readHostFile(fmt::format("/proc/{}/fdinfo/{}", caller.thread, caller.integer(0)));
    constexpr std::string_view label = "flags:";
    const size_t line = info.find(label);
    return line != std::string::npos && !(std::strtoul(&info[line + label.size()], nullptr, 8) & O_NONBLOCK);
}

void Stream::beginRead() {
    require(!binding_->ended, ENODEV);
    update();
}

std::string Stream::endRead(const Caller &caller, std::string bytes) {
    setReadable(update());
    if (bytes.empty() && blocks(caller))
        throw NothingYet{};
    require(!bytes.empty(), EAGAIN);
    return bytes;
}

} // namespace nadir::emulator

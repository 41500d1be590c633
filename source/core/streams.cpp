#include "core/streams.h"

#include "base/error.h"

namespace nadir::core {
namespace {

using backend::Stream;

bool hasPassed(Stream &stream, Stream::Ticket ticket, os::Deadline deadline) {
    try {
        return stream.wait(ticket, deadline);
    } catch (const Error &) {
        return true; // Lost: it runs nothing more.
    }
}

} // namespace

void Backlog::add(const std::shared_ptr<Stream> &stream) {
    entries_.push_back({stream, stream->end()});
}

bool Backlog::isDone() const {
    return std::ranges::all_of(entries_, [](const Entry &entry) {
        const auto stream = entry.stream.lock();
        return !stream || hasPassed(*stream, entry.end, os::deadlineAfter(0));
    });
}

void Backlog::finish() const {
    for (const Entry &entry : entries_)
        if (const auto stream = entry.stream.lock())
            stream->wait(entry.end, os::never);
}

void Backlog::finishRunnable() const {
    // What finishes in one stream may release work in another.
    for (Stream::Ticket finished = 0, before = 1; finished != before;) {
        before = std::exchange(finished, 0);
        for (const Entry &entry : entries_) {
            if (const auto stream = entry.stream.lock()) {
                const Stream::Ticket ticket = std::min(entry.end, stream->submitted());
                hasPassed(*stream, ticket, os::never);
                finished += ticket;
            }
        }
    }
}

void Backlog::finishUsesOf(std::span<const std::byte> memory) const {
    for (const Entry &entry : entries_)
        if (const auto stream = entry.stream.lock())
            hasPassed(*stream, std::min(entry.end, stream->lastUseOf(memory)), os::never);
    finishRunnable();
}

void Streams::add(std::shared_ptr<Stream> stream, Owner owner) {
    const std::lock_guard lock(mutex_);
    owners_.emplace(std::move(stream), owner);
}

void Streams::remove(const std::shared_ptr<Stream> &stream) noexcept {
    const std::lock_guard lock(mutex_);
    owners_.erase(stream);
}

} // namespace nadir::core

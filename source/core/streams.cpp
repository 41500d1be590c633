#include "core/streams.h"

#include <algorithm>
#include <thread>

namespace nadir::core {
namespace {

using backend::Serial;
using backend::Stream;

bool hasPassed(Stream &stream, Serial serial, os::Deadline deadline) {
    try {
        return stream.wait(serial, deadline);
    } catch (const Error &) {
        return true; // Lost: it runs nothing more.
    }
}

} // namespace

bool Work::Point::isReached() const {
    const auto live = stream.lock();
    return !live || hasPassed(*live, serial, os::deadlineAfter(0));
}

void Work::add(const std::shared_ptr<Stream> &stream, Serial serial) {
    points_.push_back({stream, serial});
}

bool Work::isHeldBack() const {
    return std::ranges::any_of(points_, [](const Point &point) {
        const auto stream = point.stream.lock();
        return stream && stream->submitted() < point.serial;
    });
}

void Work::finish() const {
    for (const Point &point : points_)
        if (const auto stream = point.stream.lock())
            stream->wait(point.serial, os::never);
}

void Work::finishOrLose() const {
    for (const Point &point : points_)
        if (const auto stream = point.stream.lock())
            hasPassed(*stream, point.serial, os::never);
}

void Work::finishRunnable() const {
    // What finishes in one stream may release work in another.
    for (Serial finished = 0, before = 1; finished != before;) {
        before = std::exchange(finished, 0);
        for (const Point &point : points_) {
            if (const auto stream = point.stream.lock(); stream && !stream->isOwnThread()) {
                const Serial serial = std::min(point.serial, stream->submitted());
                hasPassed(*stream, serial, os::never);
                finished += serial;
            }
        }
    }
}

void Streams::add(std::shared_ptr<Stream> stream, Owner owner) {
    const std::lock_guard lock(mutex_);
    owners_.emplace(std::move(stream), owner);
}

void Streams::remove(const std::shared_ptr<Stream> &stream) noexcept {
    const std::lock_guard lock(mutex_);
    owners_.erase(stream);
}

Streams::Users Streams::usersOf(backend::ResourceId id, ze_context_handle_t context) {
    Users users;
    const std::lock_guard lock(mutex_);
    for (const auto &[stream, owner] : owners_) {
        const auto [named, indirect] = stream->lastUsesOf(id);
        if (named != 0)
            users.named.add(stream, named);
        if (indirect != 0 && owner.context == context)
            users.indirect.add(stream, indirect);
    }
    return users;
}

void Streams::finishUsersOfPlainMemory() noexcept {
    // With no memory to list them in, there is nothing better to do than to try again.
    for (;; std::this_thread::yield()) {
        try {
            usersOf(backend::plainMemoryId, nullptr).named.finishRunnable();
            return;
        } catch (const std::bad_alloc &) {
            continue;
        }
    }
}

void Streams::forget(backend::ResourceId id) noexcept {
    const std::lock_guard lock(mutex_);
    for (const auto &[stream, owner] : owners_)
        stream->forget(id);
}

} // namespace nadir::core

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

/// A function with a stack of its own, which runs until it suspends itself. All fibers share one thread.
/// swapcontext() would do, but it makes a system call at each switch, and a kernel needs thousands.
class Fiber {
public:
    /// Makes the next resume() call `entry`, which must not return. Its variables start as `rubbish`.
    void restart(void (*entry)(), uint8_t rubbish);
    void resume();
    /// Called on the fiber. Returns from resume().
    void suspend();

private:
    static constexpr size_t stackWords = 8192;

    std::unique_ptr<uintptr_t[]> stack_ = std::make_unique_for_overwrite<uintptr_t[]>(stackWords);
    void *ownStackPointer_ = nullptr;
    void *callerStackPointer_ = nullptr;
};

#include "fiber.h"

#include <cstring>

/// Pushes the registers that a call preserves, saves the stack pointer, and pops the other stack's.
extern "C" void switchStacks(void **save, void *other);
asm(R"(
    .pushsection .text
switchStacks:
    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
    ret
    .popsection
)");

void Fiber::restart(void (*entry)(), uint8_t rubbish) {
    constexpr size_t usualWords = 256;
    constexpr size_t savedRegisters = 6;
    uintptr_t *top = stack_.get() + stackWords;
    std::memset(top - usualWords, rubbish, usualWords * sizeof(uintptr_t));
    // The word above stands for a return address, so that `entry` finds the stack aligned as after a call.
    uintptr_t *returnAddress = top - 2;
    *returnAddress = reinterpret_cast<uintptr_t>(entry);
    ownStackPointer_ = returnAddress - savedRegisters;
}

void Fiber::resume() {
    switchStacks(&callerStackPointer_, ownStackPointer_);
}

void Fiber::suspend() {
    switchStacks(&ownStackPointer_, callerStackPointer_);
}

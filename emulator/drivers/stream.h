// A descriptor from which a program reads what a GPU samples.
#pragma once

#include "machine/machine.h"

namespace nadir::emulator {

class Stream : public OpenFile, public Worker {
public:
    Stream(Card &card, unsigned tile) : card_(card), tile_(tile), binding_(card.binding()) {}

    /// Starts its work, and gives the caller its descriptor.
    static Reply install(Machine &machine, const std::shared_ptr<Stream> &stream, const char *name,
                         int flags);

    /// Whether no process holds it any more, which frees its unit.
    bool closed() const;
    Progress work() final;

protected:
    /// Brings its buffer up to the present. Returns whether poll would find it readable.
    virtual bool update() = 0;
    /// Called once, when it is closed or its card is gone.
    virtual void stop() {}

    /// These two begin and end a read that has found `bytes`. With none, that blocks or fails with EAGAIN.
    void beginRead();
    std::string endRead(const Caller &caller, std::string bytes);
    static bool blocks(const Caller &caller);

    Card &card_;
    const unsigned tile_;
    const std::shared_ptr<Binding> binding_;
    bool enabled_ = false;

private:
    void setReadable(bool readable);

    bool readable_ = false;
    bool stopped_ = false;
};

} // namespace nadir::emulator

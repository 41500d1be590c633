#pragma once

#include "backend/program.h"
#include "compiler/client.h"

#include <functional>

namespace nadir::compiler {

/// A program that Nadir's own compiler has built. Linking such programs compiles their modules again,
/// together, so a back end only says how to load the result.
class BuiltProgram : public backend::Program {
public:
    std::string_view log() const final { return build_.log; }
    std::string nativeBinary() const final { return encode(build_.binary); }
    std::shared_ptr<const Program> link(std::span<const backend::LinkPart> parts) const final;

protected:
    /// `parts` are the programs whose variables the code uses, if it was made by linking them.
    BuiltProgram(const Client &client, std::string_view target, Build build,
                 std::span<const backend::LinkPart> parts)
        : client_(client), target_(target), build_(std::move(build)), parts_(parts.begin(), parts.end()) {}

    const Client &client() const { return client_; }
    const Build &build() const { return build_; }
    const Program &part(size_t index) const { return *parts_.at(index).program; }

    /// Loads a linked program on the same device.
    virtual std::shared_ptr<const Program> loadLinked(Build build,
                                                      std::span<const backend::LinkPart> parts) const = 0;
    /// Adds what the compiler must know of this program to use its variables from another.
    virtual void describeForLinking(RequestPart & /*part*/) const {}
    /// Stores the addresses of the imported variables with which this program's own variables start.
    virtual void
    completeInitializers(const std::function<uint64_t(const std::string &)> &addressOf) const = 0;

private:
    const Client &client_;
    const std::string_view target_;
    const Build build_;
    const std::vector<backend::LinkPart> parts_;
};

} // namespace nadir::compiler

// A graph in Graphviz's DOT language.

#include "base/overloaded.h"
#include "base/text.h"
#include "core/graph.h"

#include <cstring>

namespace nadir::core {
namespace {

/// The first is the node's name, and the others are its details.
using LabelLines = std::vector<std::string>;

std::string describeArgument(const backend::Parameter &parameter, const backend::Launch &launch) {
    const std::span bytes = std::span(launch.arguments).subspan(parameter.offset, parameter.size);
    std::string digits;
    for (const std::byte byte : bytes)
        digits.insert(0, text("{:02x}", static_cast<unsigned>(byte)));
    switch (parameter.kind) {
    case backend::Parameter::Kind::Pointer:
        return text("pointer 0x{}", digits);
    case backend::Parameter::Kind::Local:
        return text("local memory at offset 0x{}", digits);
    case backend::Parameter::Kind::Image:
        return text("image 0x{}", digits);
    case backend::Parameter::Kind::Sampler:
        return text("sampler 0x{}", digits);
    case backend::Parameter::Kind::Value:
        break;
    }
    return text("{}-byte {} 0x{}", bytes.size(), parameter.isInteger ? "integer" : "value", digits);
}

LabelLines describeLaunch(const backend::Launch &launch) {
    const auto extent = [](const backend::Extent &size) {
        return text("{} x {} x {}", size[0], size[1], size[2]);
    };
    const backend::KernelInfo &kernel = launch.program->info().kernels[launch.kernel];
    LabelLines lines{text("launch {}", quote(kernel.name)),
                     text("{} groups of {}", launch.isIndirect() ? "indirect" : extent(launch.groupCount),
                          extent(launch.groupSize))};
    for (size_t i = 0; i < kernel.parameters.size(); ++i)
        lines.push_back(text("argument {}: {}", i, describeArgument(kernel.parameters[i], launch)));
    return lines;
}

LabelLines describeOperation(const backend::Operation &operation) {
    using namespace backend;
    const auto at = [](const void *address) { return address; };
    return std::visit(Overloaded{
                          [](const Launch &launch) { return describeLaunch(launch); },
                          [&](const Copy &copy) {
                              return LabelLines{"copy", text("{} bytes from {} to {}", copy.size,
                                                             at(copy.from), at(copy.to))};
                          },
                          [&](const CopyRegion &copy) {
                              return LabelLines{"copy region",
                                                text("{} x {} x {} bytes from {} to {}", copy.size[0],
                                                     copy.size[1], copy.size[2], at(copy.from), at(copy.to))};
                          },
                          [](const CopyImage &copy) {
                              return LabelLines{"copy image", text("{} x {} x {} pixels", copy.size[0],
                                                                   copy.size[1], copy.size[2])};
                          },
                          [&](const Fill &fill) {
                              return LabelLines{"fill", text("{} bytes at {}", fill.size, at(fill.to))};
                          },
                          [&](const WriteTimestamp &write) {
                              return LabelLines{"write timestamp", text("to {}", at(write.to))};
                          },
                          [](const CopyEventTimes &) { return LabelLines{"query kernel timestamps"}; },
                          [](const ResetEvent &) { return LabelLines{"reset event"}; },
                          [](const HostCall &) { return LabelLines{"host function"}; },
                          [](const Measure &) { return LabelLines{"metrics"}; },
                          [](const OneOf<Marker, EndSpan> auto &) { return LabelLines{"barrier"}; },
                      },
                      operation);
}

std::string escapeLabel(std::span<const std::string> lines) {
    std::string label;
    for (const std::string &line : lines) {
        for (const char letter : line)
            label += letter == '"' || letter == '\\' ? std::string{'\\', letter} : std::string{letter};
        label += "\\l";
    }
    return label;
}

} // namespace

std::string describeGraph(const GraphContents &graph, bool inDetail) {
    std::string dot = "digraph {\n  node [shape=box];\n";
    const auto nameOf = [](size_t branch, size_t index) { return text("list{}_{}", branch, index); };
    std::map<const RecordedSignal *, std::string> signallers;
    for (const auto &[branch, begin, end] : graph.schedule) {
        const Recording &recording = graph.branches[branch].recording;
        for (size_t index = begin; index < end; ++index) {
            const std::string name = nameOf(branch, index);
            const LabelLines lines = describeOperation(recording.list().commands()[index].operation);
            dot += text("  {} [label=\"{}\"];\n", name,
                        escapeLabel(std::span(lines).first(inDetail ? lines.size() : 1)));
            if (index != 0)
                dot += text("  {} -> {};\n", nameOf(branch, index - 1), name);
            const EventLinks links = recording.linksOf(index);
            for (const EventLinks::Input &input : links.waits)
                if (const auto source = signallers.find(input.signal.get()); source != signallers.end())
                    dot += text("  {} -> {} [style=dashed];\n", source->second, name);
            if (links.signal)
                signallers[links.signal.get()] = name;
        }
    }
    return dot + "}\n";
}

} // namespace nadir::core

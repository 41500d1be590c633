#include "compiler/helper/host/line_table.h"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>

namespace nadir::compiler {

void readLineTable(const llvm::object::ObjectFile &object, const std::map<uint64_t, uint64_t> &starts,
                   HostImage &image) {
    using namespace llvm;
    const auto dwarf = DWARFContext::create(object);
    StringMap<uint32_t> files;
    std::map<uint32_t, HostLine> lines;
    for (const auto &unit : dwarf->compile_units()) {
        const DWARFDebugLine::LineTable *table = dwarf->getLineTableForUnit(unit.get());
        if (table == nullptr)
            continue;
        for (const DWARFDebugLine::Row &row : table->Rows) {
            // What the code generator has merged from several lines stays with the line before it.
            std::string path;
            if (row.EndSequence || row.Line == 0 ||
                !table->getFileNameByIndex(row.File, "",
                                           DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath, path))
                continue;
            const auto [file, isNew] = files.try_emplace(path, image.files.size());
            if (isNew)
                image.files.push_back(path);
            const auto offset =
                static_cast<uint32_t>(starts.at(row.Address.SectionIndex) + row.Address.Address);
            lines[offset] = {offset, file->second, row.Line};
        }
    }
    for (const auto &[offset, line] : lines)
        image.lines.push_back(line);
}

} // namespace nadir::compiler

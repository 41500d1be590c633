"""Writes a stand-in for ze_loader.dll: each function calls through the tables of ZE_ENABLE_ALT_DRIVERS."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "source" / "api"))
from spec import APIS, read_tables

output, headers = map(Path, sys.argv[1:])
lines = [f"#include <level_zero/{api}_ddi.h>" for api in APIS]
lines.append("""
#include <windows.h>

template <class Table>
static Table fetch(const char *name) {
    static const HMODULE driver = LoadLibraryW(_wgetenv(L"ZE_ENABLE_ALT_DRIVERS"));
    using Getter = ze_result_t(ze_api_version_t, Table *);
    Table table{};
    reinterpret_cast<Getter *>(reinterpret_cast<void *>(GetProcAddress(driver, name)))(ZE_API_VERSION_CURRENT, &table);
    return table;
}
""")
for table in (table for api in APIS for table in read_tables(headers, api)):
    fetch = f'fetch<{table.name}_dditable_t>("{table.getter}")'
    lines.append(f"static void *const *{table.name}() {{ static auto t = {fetch}; return (void *const *)&t; }}")
    for slot, function in enumerate(table.functions):
        parameters = ", ".join(f"{each.type} {each.name}" for each in function.parameters)
        arguments = ", ".join(each.name for each in function.parameters)
        call = f"((decltype(&{function.name})){table.name}()[{slot}])({arguments})"
        lines.append(f"{function.returns} {function.name}({parameters}) {{ return {call}; }}")
output.write_text("\n".join(lines) + "\n", encoding="utf-8")

// The C boundary. An entry point is a function that throws, and takes references where OpenCL has handles. A
// Thunk has OpenCL's own signature: it converts the arguments, hands out an object that is returned, and
// turns an exception into its code and sentence.
#pragma once

#include "opencl/event.h"
#include "opencl/query.h"

#include <numeric>
#include <tuple>

namespace nadir::opencl {

/// What the loader calls through, and what clGetExtensionFunctionAddress gives by name.
struct EntryPoints {
    cl_icd_dispatch &table;
    std::vector<std::pair<std::string_view, void *>> extensions;
};

// Each file of entry points has one of these.
void bindAbsentFeatures(EntryPoints &entries);
void bindBufferCommands(EntryPoints &entries);
void bindBuffers(EntryPoints &entries);
void bindBuilds(EntryPoints &entries);
void bindContexts(EntryPoints &entries);
void bindDeviceInfo(EntryPoints &entries);
void bindDevices(EntryPoints &entries);
void bindEvents(EntryPoints &entries);
void bindImageCommands(EntryPoints &entries);
void bindImageFormats(EntryPoints &entries);
void bindImages(EntryPoints &entries);
void bindKernelInfo(EntryPoints &entries);
void bindKernels(EntryPoints &entries);
void bindLaunches(EntryPoints &entries);
void bindMappings(EntryPoints &entries);
void bindMemories(EntryPoints &entries);
void bindPlatforms(EntryPoints &entries);
void bindPointers(EntryPoints &entries);
void bindPrograms(EntryPoints &entries);
void bindQueues(EntryPoints &entries);
void bindSamplers(EntryPoints &entries);

/// The context of the object behind a handle. Null if there is none.
const Context *contextBehind(const void *handle) noexcept;

/// What an entry point returns if it may fail and still give an object, as a link does for the sake of its
/// log.
template <class T>
struct Outcome {
    decltype(std::declval<T>().handle()) handle;
    std::optional<Refusal> refusal;
};

template <size_t length>
struct FunctionName {
    constexpr FunctionName(const char (&name)[length]) { std::copy_n(name, length, text); }
    char text[length]{};
};

/// How many of OpenCL's parameters one of an entry point's stands for.
template <class Wanted>
inline constexpr size_t widthOf = std::is_same_v<Wanted, Query> || std::is_same_v<Wanted, Events> ? 3 : 1;

template <class Wanted, size_t first, class Given>
Wanted convertArgument(const Given &given) {
    if constexpr (widthOf<Wanted> == 3)
        return {std::get<first>(given), std::get<first + 1>(given), std::get<first + 2>(given)};
    else if constexpr (std::is_reference_v<Wanted>)
        return objectOf<std::remove_cvref_t<Wanted>>(std::get<first>(given));
    else
        return std::get<first>(given);
}

template <auto function, FunctionName name, class Signature, class Function = decltype(function)>
struct Thunk;

template <auto function, FunctionName name, class Result, class... Given, class Returned, class... Wanted>
struct Thunk<function, name, Result (*)(Given...), Returned (*)(Wanted...)> {
    static Result call(Given... arguments) noexcept {
        const std::tuple given(arguments...);
        try {
            if constexpr (std::is_void_v<Returned>) {
                invoke(given, std::index_sequence_for<Wanted...>());
                return Result();
            } else {
                const Returned returned = invoke(given, std::index_sequence_for<Wanted...>());
                setCode(given, CL_SUCCESS);
                if constexpr (std::is_pointer_v<Returned>)
                    return returned;
                else if constexpr (requires { returned.refusal; })
                    return conclude(given, returned);
                else
                    return handOut(returned);
            }
        } catch (...) {
            const cl_int code = reportFailure(name.text, contextOf(given));
            setCode(given, code);
            if constexpr (std::is_same_v<Result, cl_int>)
                return code;
            else
                return Result();
        }
    }

private:
    static constexpr size_t positionOf(size_t parameter) {
        constexpr std::array<size_t, sizeof...(Wanted)> widths{widthOf<Wanted>...};
        return std::accumulate(widths.begin(), widths.begin() + parameter, size_t{0});
    }

    template <size_t... parameter>
    static Returned invoke([[maybe_unused]] const std::tuple<Given...> &given,
                           std::index_sequence<parameter...>) {
        // The braces have the handles checked from left to right.
        return std::apply(function,
                          std::tuple<Wanted...>{convertArgument<Wanted, positionOf(parameter)>(given)...});
    }

    /// A function that returns an object has errcode_ret as its last parameter.
    static void setCode([[maybe_unused]] const std::tuple<Given...> &given, [[maybe_unused]] cl_int code) {
        constexpr size_t taken = positionOf(sizeof...(Wanted));
        if constexpr (std::is_pointer_v<Result> && taken < sizeof...(Given)) {
            static_assert(taken + 1 == sizeof...(Given));
            if (cl_int *to = std::get<taken>(given); to != nullptr)
                *to = code;
        } else {
            static_assert(taken == sizeof...(Given));
        }
    }

    static Result conclude(const std::tuple<Given...> &given, const auto &outcome) {
        try {
            if (outcome.refusal)
                throw Refusal(*outcome.refusal);
        } catch (...) {
            setCode(given, reportFailure(name.text, contextOf(given)));
        }
        return outcome.handle;
    }

    static const Context *contextOf([[maybe_unused]] const std::tuple<Given...> &given) {
        if constexpr (std::is_same_v<std::tuple<Given...>, std::tuple<cl_uint, const cl_event *>>)
            return std::get<0>(given) != 0 && std::get<1>(given) != nullptr
                       ? contextBehind(*std::get<1>(given))
                       : nullptr;
        else if constexpr (std::is_reference_v<std::tuple_element_t<0, std::tuple<Wanted..., void>>>)
            return contextBehind(std::get<0>(given));
        else
            return nullptr;
    }
};

#define BIND_AS(name, ...) entries.table.name = Thunk<__VA_ARGS__, #name, decltype(entries.table.name)>::call
#define BIND(name) BIND_AS(name, name)
#define BIND_EXTENSION_AS(name, ...)                                                                         \
    entries.extensions.emplace_back(                                                                         \
        #name, reinterpret_cast<void *>(Thunk<__VA_ARGS__, #name, decltype(&::name)>::call))
#define BIND_EXTENSION(name) BIND_EXTENSION_AS(name, name)

} // namespace nadir::opencl

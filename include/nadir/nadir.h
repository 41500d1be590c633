/* What a program can know of Nadir beyond the Level Zero headers. */
#ifndef NADIR_NADIR_H
#define NADIR_NADIR_H

#define NADIR_VERSION_MAJOR 0
#define NADIR_VERSION_MINOR 1
#define NADIR_VERSION_PATCH 0

#define NADIR_QUOTE_TOKENS(tokens) #tokens
#define NADIR_QUOTE(macro) NADIR_QUOTE_TOKENS(macro)

/* The end of zes_device_properties_t::driverVersion. */
#define NADIR_VERSION_STRING                                                                                 \
    NADIR_QUOTE(NADIR_VERSION_MAJOR) "." NADIR_QUOTE(NADIR_VERSION_MINOR) "." NADIR_QUOTE(NADIR_VERSION_PATCH)

/* ze_driver_properties_t::driverVersion. */
#define NADIR_DRIVER_VERSION ((NADIR_VERSION_MAJOR << 24) | (NADIR_VERSION_MINOR << 16) | NADIR_VERSION_PATCH)

/* ze_device_properties_t::deviceId of the device that is the host's CPU. No Intel GPU has this id. */
#define NADIR_HOST_DEVICE_ID 0xC0DE

/* A build flag: compile without vectorizing, one work-item at a time. Only the host device heeds it. */
#define NADIR_BUILD_FLAG_ONE_LANE "-nadir-one-lane"

#endif

#include "entry_points.h"
#include "sysman/device.h"

namespace nadir::sysman {

void zesDeviceEnumSchedulers(Device &device, uint32_t &count, zes_sched_handle_t *schedulers) {
    enumerateHandles(count, schedulers, device.domain<Scheduler>(&backend::Monitor::findSchedulers));
}

void zesSchedulerGetProperties(Scheduler &scheduler, zes_sched_properties_t &properties) {
    fillOutput(properties, scheduler.sensor().properties());
}

void zesSchedulerGetCurrentMode(Scheduler &scheduler, zes_sched_mode_t &mode) {
    mode = scheduler.sensor().mode();
}

void zesSchedulerGetTimeoutModeProperties(Scheduler &scheduler, ze_bool_t factory,
                                          zes_sched_timeout_properties_t &config) {
    config.watchdogTimeout = scheduler.sensor().watchdogMicroseconds(factory != 0);
}

void zesSchedulerGetTimesliceModeProperties(Scheduler &scheduler, ze_bool_t factory,
                                            zes_sched_timeslice_properties_t &config) {
    fillOutput(config, scheduler.sensor().timeslice(factory != 0));
}

void zesSchedulerSetTimeoutMode(Scheduler &scheduler, zes_sched_timeout_properties_t &config,
                                ze_bool_t &needsReload) {
    scheduler.sensor().useWatchdog(config.watchdogTimeout);
    needsReload = 0;
}

void zesSchedulerSetTimesliceMode(Scheduler &scheduler, zes_sched_timeslice_properties_t &config,
                                  ze_bool_t &needsReload) {
    scheduler.sensor().useTimeslice(config);
    needsReload = 0;
}

void zesSchedulerSetExclusiveMode(Scheduler &scheduler, ze_bool_t &needsReload) {
    scheduler.sensor().useExclusive();
    needsReload = 0;
}

} // namespace nadir::sysman

/* A heated block that loses heat to a room at 20 degrees. It has as much of FMI as a plain run calls. */
#include <math.h>
#include <stdlib.h>

enum { POWER, TEMPERATURE, LOSS, TIME, VARIABLES };

static double *new_heater(void) {
    double *heater = calloc(VARIABLES, sizeof(double));
    heater[TEMPERATURE] = 20;
    heater[LOSS] = 0.5;
    return heater;
}

static int step(double *heater, double now, double seconds) {
    double settled = 20 + heater[POWER] / heater[LOSS];
    if (fabs(now - heater[TIME]) > 1e-9) return 3; /* An error, in both versions. */
    heater[TEMPERATURE] = settled + (heater[TEMPERATURE] - settled) * exp(-heater[LOSS] * seconds / 5);
    heater[TIME] += seconds;
    return 0;
}

static int get(const double *heater, const unsigned *references, size_t count, double *values) {
    while (count--) values[count] = heater[references[count]];
    return 0;
}

static int set(double *heater, const unsigned *references, size_t count, const double *values) {
    while (count--) heater[references[count]] = values[count];
    return 0;
}

#if VERSION == 2
#include "fmi2Functions.h"

fmi2Component fmi2Instantiate(fmi2String name, fmi2Type type, fmi2String guid, fmi2String resources,
                              const fmi2CallbackFunctions *callbacks, fmi2Boolean visible, fmi2Boolean logs) {
    return new_heater();
}
void fmi2FreeInstance(fmi2Component heater) { free(heater); }
fmi2Status fmi2SetupExperiment(fmi2Component heater, fmi2Boolean has_tolerance, fmi2Real tolerance,
                               fmi2Real start, fmi2Boolean has_stop, fmi2Real stop) {
    return fmi2OK;
}
fmi2Status fmi2EnterInitializationMode(fmi2Component heater) { return fmi2OK; }
fmi2Status fmi2ExitInitializationMode(fmi2Component heater) { return fmi2OK; }
fmi2Status fmi2GetReal(fmi2Component heater, const fmi2ValueReference at[], size_t count, fmi2Real values[]) {
    return get(heater, at, count, values);
}
fmi2Status fmi2SetReal(fmi2Component heater, const fmi2ValueReference at[], size_t count,
                       const fmi2Real values[]) {
    return set(heater, at, count, values);
}
fmi2Status fmi2DoStep(fmi2Component heater, fmi2Real now, fmi2Real seconds, fmi2Boolean is_final) {
    return step(heater, now, seconds);
}
#else
#include "fmi3Functions.h"

fmi3Instance fmi3InstantiateCoSimulation(fmi3String name, fmi3String token, fmi3String resources,
                                         fmi3Boolean visible, fmi3Boolean logs, fmi3Boolean uses_events,
                                         fmi3Boolean may_return_early, const fmi3ValueReference needed[],
                                         size_t needed_count, fmi3InstanceEnvironment environment,
                                         fmi3LogMessageCallback log, fmi3IntermediateUpdateCallback update) {
    return new_heater();
}
void fmi3FreeInstance(fmi3Instance heater) { free(heater); }
fmi3Status fmi3EnterInitializationMode(fmi3Instance heater, fmi3Boolean has_tolerance, fmi3Float64 tolerance,
                                       fmi3Float64 start, fmi3Boolean has_stop, fmi3Float64 stop) {
    return fmi3OK;
}
fmi3Status fmi3ExitInitializationMode(fmi3Instance heater) { return fmi3OK; }
fmi3Status fmi3GetFloat64(fmi3Instance heater, const fmi3ValueReference at[], size_t count,
                          fmi3Float64 values[], size_t value_count) {
    return get(heater, at, count, values);
}
fmi3Status fmi3SetFloat64(fmi3Instance heater, const fmi3ValueReference at[], size_t count,
                          const fmi3Float64 values[], size_t value_count) {
    return set(heater, at, count, values);
}
fmi3Status fmi3DoStep(fmi3Instance heater, fmi3Float64 now, fmi3Float64 seconds, fmi3Boolean is_final,
                      fmi3Boolean *has_event, fmi3Boolean *terminates, fmi3Boolean *is_early, fmi3Float64 *reached) {
    *has_event = *terminates = *is_early = fmi3False;
    *reached = now + seconds;
    return step(heater, now, seconds);
}
#endif

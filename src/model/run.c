#include "model/run.h"

#include <signal.h>

// A program may survive the signal, as a shell or a notebook does, and fail later for another
// cause. One that is slow to stop shows the signal in its status, or in its exception as torchrun
// does.
static bool ended_for_interruption(const Run *run)
{
    const Ending *ending = &run->ending;
    if (!ending->interruption)
        return false;
    EACH (exception, &run->record.exceptions)
        if (exception->fate == FATE_FATAL && (strstr(exception->traceback, "\nKeyboardInterrupt") ||
                                              strstr(exception->traceback, " signal: ")))
            return true;
    return !ending->has_outlived_interruption || ending->status == 128 + ending->interruption;
}

bool run_has_failed(const Run *run)
{
    const Ending *ending = &run->ending;
    bool was_stopped = ended_for_interruption(run) || ending->signal == SIGPIPE ||
                       ending->signal == SIGINT || ending->signal == SIGTERM ||
                       ending->signal == SIGHUP;
    return ending->status && !was_stopped && !ending->start_error;
}

bool run_lost_worker(const Run *run)
{
    EACH (exception, &run->record.exceptions)
        if (exception->fate == FATE_WORKER)
            return true;
    return false;
}

bool run_mentions(const Run *run, const char *text)
{
    EACH (exception, &run->record.exceptions)
        if (strstr(exception->traceback, text))
            return true;
    return (run->output && strstr(run->output, text)) || strstr(run->record.python_output, text);
}

bool run_ends_with(const Run *run, const char *text)
{
    enum { LAST_BYTES = 8 << 10 };
    const Record *record = &run->record;
    if (str_equal(record->crash.failed_library, text))
        return true;
    bool has_fatal = false;
    EACH (exception, &record->exceptions) {
        bool is_last = exception == record->exceptions.items + record->exceptions.count - 1;
        if ((exception->fate >= FATE_WORKER || (is_last && exception->fate == FATE_LOGGED)) &&
            strstr(exception->traceback, text))
            return true;
        has_fatal |= exception->fate == FATE_FATAL;
    }
    const char *output = run->output ? run->output : record->python_output;
    size_t length = strlen(output);
    return !has_fatal && strstr(output + length - MIN(length, LAST_BYTES), text);
}

// SARIF 2.1.0, which code scanning services show as alerts.
#include <string.h>
#include <zlib.h>

#include "base/json.h"
#include "base/map.h"
#include "base/path.h"
#include "report/json.h"
#include "report/parts.h"

#define SCHEMA_URI                                                                                 \
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

enum { MAX_LISTED_FILES = 20 };

// In a message, braces mark a placeholder and brackets a link.
static void put_message(Json parent, const char *key, const char *lines)
{
    Text text = {.arena = parent.arena};
    for (const char *at = lines; *at && !str_equal(at, "\n"); at++) {
        if (*at == '{' || *at == '}')
            text_add_bytes(&text, at, 1);
        if (*at == '(' && at > lines && at[-1] == ']')
            text_add_bytes(&text, " ", 1);
        text_add_bytes(&text, at, 1);
    }
    put_string(put_object(parent, key), "text", text_string(&text));
}

static const char *uri_of(Arena *arena, const char *path)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~/";
    Text uri = {.arena = arena};
    text_add(&uri, "%s", path[0] == '/' ? "file://" : "");
    for (const char *at = path_tidy(arena, path); *at; at++)
        text_add(&uri, strchr(plain, *at) ? "%c" : "%%%02X", (unsigned char)*at);
    return text_string(&uri);
}

static void put_location(Json result, const Alert *alert)
{
    Json location = put_object(put_list(result, "locations"), NULL);
    Json physical = put_object(location, "physicalLocation");
    put_string(put_object(physical, "artifactLocation"), "uri", uri_of(result.arena, alert->input));
    put_number(put_object(physical, "region"), "startLine", 1); // GitHub asks for one
    Json members = put_list(location, "logicalLocations");
    Map listed = {0};
    for (size_t i = 0; i < MIN(alert->files.count, MAX_LISTED_FILES); i++) {
        const char *name = str_utf8(result.arena, alert->files.items[i]);
        if (!map_add(result.arena, &listed, name))
            continue;
        Json member = put_object(members, NULL);
        put_string(member, "fullyQualifiedName", name);
        put_string(member, "kind", "module");
    }
}

static void put_rule(Json rule, const RuleText *text)
{
    put_string(rule, "id", text->id);
    put_message(rule, "shortDescription", text->summary);
    put_message(rule, "fullDescription", text->detail);
    put_message(rule, "help", text->fix);
}

// Without a fingerprint, GitHub hashes the input's first bytes, and so merges all its alerts into
// one.
static void put_fingerprint(Json result, const Alert *alert)
{
    const char *key = str_format(result.arena, "%s\n%s", alert->rule->id, alert->lines);
    put_string(
        put_object(result, "partialFingerprints"), "primaryLocationLineHash",
        str_format(result.arena, "%08lx:1", crc32(0, (const Bytef *)key, (uInt)strlen(key))));
}

static void put_result(Json result, const Alert *alert)
{
    put_string(result, "ruleId", alert->rule->id);
    put_string(result, "level", severity_name(alert->level));
    put_message(result, "message", alert->lines);
    put_location(result, alert);
    put_fingerprint(result, alert);
}

static void put_invocation(Json invocation, const Strings *unused_waivers)
{
    Arena *arena = invocation.arena;
    put_bool(invocation, "executionSuccessful", true);
    Json notifications = put_list(invocation, "toolConfigurationNotifications");
    EACH (waiver, unused_waivers) {
        Json notification = put_object(notifications, NULL);
        put_string(notification, "level", "warning");
        put_message(
            notification, "message",
            str_format(arena, "the waiver %s matches no finding", str_printable(arena, *waiver)));
    }
}

void write_sarif(Page *page, const Alerts *alerts, const Strings *unused_waivers)
{
    Arena *arena = page->arena;
    Json log = put_object(json_document(arena), "log");
    put_string(log, "$schema", SCHEMA_URI);
    put_string(log, "version", "2.1.0");
    Json run = put_object(put_list(log, "runs"), NULL);
    Json driver = put_object(put_object(run, "tool"), "driver");
    put_string(driver, "name", "gpuvet");
    put_string(driver, "version", GPUVET_VERSION);
    Json rules = put_list(driver, "rules");
    put_invocation(put_object(put_list(run, "invocations"), NULL), unused_waivers);
    Json results = put_list(run, "results");
    Map described = {0};
    EACH (alert, alerts) {
        if (map_add(arena, &described, alert->rule->id))
            put_rule(put_object(rules, NULL), alert->rule);
        put_result(put_object(results, NULL), alert);
    }
    text_add(&page->text, "%s\n",
             str_printable_json(arena, json_write(arena, log.value, JSON_INDENT(2)).chars));
}

// SARIF 2.1.0, which code scanning services show as alerts.
#pragma once

#include "report/page.h"
#include "tables/rule_texts.h"

typedef struct {
    const RuleText *rule;
    Severity level;
    const char *input; // as it was given
    Strings files;     // within it
    const char *lines; // the text of a page
} Alert;

typedef VEC(Alert) Alerts;

void write_sarif(Page *page, const Alerts *alerts, const Strings *unused_waivers);

# Turns the output of --help into a man page.

function roff(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return "\\&" text
}

NR == 1 {
    print ".TH " toupper(page) " 1 \"\" \"assay " version "\" \"assay manual\""
    print ".SH NAME\n" page " \\- " summary
    sub(/^[Uu]sage: /, "")
    print ".SH SYNOPSIS\n" roff($0) "\n.SH DESCRIPTION"
    next
}

/^[A-Z][a-z]*:$/ {
    section = toupper(substr($0, 1, length($0) - 1))
    print ".SH " section
    next
}

/^$/ { next }

section == "EXAMPLES" {
    sub(/^ +/, "")
    print ".PP\n.nf\n" roff($0) "\n.fi"
    next
}

section != "" && (/^  [^ ]/ || /^      --/) {
    sub(/^ +/, "")
    gap = index($0, "  ")
    print ".TP\n\\fB" roff(gap ? substr($0, 1, gap - 1) : $0) "\\fR"
    if (!gap)
        next
    $0 = substr($0, gap)
}

{
    sub(/^ +/, "")
    print roff($0)
}

END { print ".SH SEE ALSO\n" (page == "assay" ? "\\fBassay\\-\\fICOMMAND\\fR(1)" : "\\fBassay\\fR(1)") ", and the manual in share/doc/assay." }

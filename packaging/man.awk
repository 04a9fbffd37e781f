# Turns the output of --help into a man page with the same parts in the same order, so the examples come first.
# `related` names the pages to see also. The file `more`, if there is one, has sections to go after the options.

function roff(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/`/, "\\(ga", text)
    gsub(/\^/, "\\(ha", text)
    gsub(/~/, "\\(ti", text)
    return text
}

# What is typed as it stands is bold, and what stands for something else is italic.
function syntax(text,    marked, word) {
    while (match(text, /[-A-Za-z][-A-Za-z0-9_]*/)) {
        word = substr(text, RSTART, RLENGTH)
        marked = marked roff(substr(text, 1, RSTART - 1)) (word ~ /^[A-Z]/ ? "\\fI" : "\\fB") roff(word) "\\fR"
        text = substr(text, RSTART + RLENGTH)
    }
    return marked roff(text)
}

NR == 1 {
    print ".TH " toupper(page) " 1 " date " \"assay " version "\" \"assay manual\""
    # A hyphen at the end of a line would read as part of an option.
    print ".nh\n.ad l"
    print ".SH NAME\n" page " \\- " tolower(substr(summary, 1, 1)) substr(summary, 2)
    sub(/^[Uu]sage: /, "")
    print ".SH SYNOPSIS\n" syntax($0)
    next
}

/^$/ && section == "EXAMPLES" {
    print ".EE\n.nh\n.SH DESCRIPTION"
    section = ""
    next
}

/^$/ {
    paragraph_ended = 1
    next
}

/^[A-Z][a-z]*:$/ {
    section = toupper(substr($0, 1, length($0) - 1))
    print ".SH " section (section == "EXAMPLES" ? "\n.EX" : "")
    paragraph_ended = 0
    next
}

# A paragraph of the description that begins "NAME: " is a list.
section == "" && (paragraph_ended || in_list) && (in_list = /^[a-z-]+: /) {
    colon = index($0, ": ")
    print ".TP\n" syntax(substr($0, 1, colon - 1))
    $0 = substr($0, colon + 2)
    paragraph_ended = 0
}

section != "" && section != "EXAMPLES" && (/^  [^ ]/ || /^      --/) {
    sub(/^ +/, "")
    gap = index($0, "  ")
    print ".TP\n" syntax(gap ? substr($0, 1, gap - 1) : $0)
    if (!gap)
        next
    $0 = substr($0, gap)
}

{
    sub(/^ +/, "")
    print (paragraph_ended ? ".PP\n" : "") "\\&" roff($0)
    paragraph_ended = 0
}

END {
    while ((getline line <more) > 0)
        print line
    print ".SH SEE ALSO"
    count = split(related, pages, " ")
    for (i = 1; i <= count; i++)
        print ".BR " roff(pages[i]) " (1)" (i < count ? "," : "")
    print ".PP\nThe manual is in\n.I share/doc/assay/docs\nof the installation."
}

(* Counts the rows of a table that match a pattern. *)
let rec rows file = match input_line file with row -> row :: rows file | exception End_of_file -> []

let () =
  let pattern = Perl.compile_pat "([a-z]+) (echo|golf), too" and table = rows (open_in Sys.argv.(1)) in
  for _ = 1 to 300 do
    assert (List.filter (Core.execp pattern) table <> [])
  done

(* Reads a table, sorts it and writes it out again. *)
let () =
  for _ = 1 to 70 do
    let rows = List.sort compare (Csv.load Sys.argv.(1)) in
    Csv.output_all (Csv.to_buffer (Buffer.create 65536)) rows
  done

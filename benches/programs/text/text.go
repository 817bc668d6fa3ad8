// Writes a server's log, then splits, cleans, sorts and rewrites its lines as a report. Arguments: lines, logs.
package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

func writeLog(lines int, seed uint32) string {
	verbs := []string{"Get", "post", "PUT", "delete"}
	folders := []string{"Users", "Orders", "Static/Images", "Search"}
	var log strings.Builder
	for i := range lines {
		seed = seed*1664525 + 1013904223
		path := "/" + folders[seed>>28&3] + "/Item_" + strconv.Itoa(int(seed>>18&1023))
		if i > 0 {
			log.WriteByte('\n')
		}
		log.WriteString(strconv.Itoa(i) + ";  " + verbs[seed>>30] + " ; " + path + " ;" + strconv.Itoa(int(seed>>6&4095)))
	}
	return log.String()
}

func report(log string) string {
	var rows []string
	for line := range strings.SplitSeq(log, "\n") {
		fields := strings.Split(line, ";")
		path := strings.ToLower(strings.TrimSpace(fields[2]))
		if strings.Contains(path, "/images/") {
			continue
		}
		verb := strings.ToUpper(strings.TrimSpace(fields[1]))
		bytes, _ := strconv.Atoi(fields[3])
		name := strings.ReplaceAll(path[1:], "_", " #")
		rows = append(rows, name+" "+verb+" "+strconv.Itoa(bytes*8)+" bits, line "+fields[0])
	}
	slices.Sort(rows)
	return strings.Join(rows, "\n")
}

func main() {
	lines, _ := strconv.Atoi(os.Args[1])
	logs, _ := strconv.Atoi(os.Args[2])
	var checksum uint32
	for round := range logs {
		for _, unit := range []byte(report(writeLog(lines, uint32(round)))) {
			checksum = checksum*31 + uint32(unit)
		}
	}
	fmt.Println(checksum)
}

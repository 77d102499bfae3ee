"""Small exports with made-up values, in each vendor's layout."""

import json


def tabs(text):
    return text.replace("|", "\t")


ASC = """** CONVERTED FROM p1.edf using edfapi 4.2
MSG 900 DISPLAY_COORDS = 0 0 1023 767
MSG 990 TRIALID 1
START 1000 LEFT RIGHT SAMPLES EVENTS
1000 500.0 380.0 900.0 502.0 381.0 910.0 .....
EFIX R 1004 1080 78 500.0 380.0 900
MSG 1310 10 !V IMGLOAD CENTER pics/old barn.png 512 384 400 300
EFIX L 1104 1400 298 510.0 380.0 900
EFIX R 1100 1400 302 512.0 384.0 900
EFIX R 1440 1640 202 322.0 254.0 900
END 1700 SAMPLES EVENTS RES 40.00 40.00
MSG 1710 !V TRIAL_VAR task search
MSG 1710 !V TRIAL_VAR group A
MSG 1990 TRIALID 1
MSG 1995 !V IMGLOAD FILL pics/pier.png
START 2000 LEFT EVENTS
EFIX L 2010 2200 192 100.0 50.0 900
EFIX L 2230 2300 72 . . 0
EFIX L 2330 2400 72 200.0 60.0 900
MSG 2410 !V TRIAL_VAR task memory
MSG 2410 !V TRIAL_VAR group B
"""

DATA_VIEWER = tabs("""\
RECORDING_SESSION_LABEL|TRIAL_INDEX|CURRENT_FIX_START|CURRENT_FIX_X|CURRENT_FIX_Y|CURRENT_FIX_DURATION|pic|set
007|1|5|512.5|384|200|café.png|a
007|1|230|.|.|90|café.png|a
007|1|350|300|200.25|1310|café.png|a
007|2|7|400|100|150|park.png|b
""")

PRO_LAB = tabs(
    "Recording timestamp|Participant name|Recording name|Group|Gaze point X|"
    "Presented Stimulus name|Presented Media name|Presented Media width|Presented Media height|"
    "Presented Media position X (DACSpx)|Presented Media position Y (DACSpx)|Original Media width|"
    "Original Media height|Eye movement type|Gaze event duration|Eye movement type index|"
    """Fixation point X|Fixation point Y
0|P1|R1|old|5|Eyetracker Calibration||||||||Fixation|90|1|10|10
100000|P1|R1|old|6|||||||||Fixation|300|2|500|400
200000|P1|R1|old|7|dog|dog.jpg|800|600|100|100|400|300|Fixation|300|2|500|400
300000|P1|R1|old|8|dog|dog.jpg|800|600|100|100|400|300|Fixation|300|2|500|400
400000|P1|R1|old|9|dog|dog.jpg|800|600|100|100|400|300|Saccade|30|2||
430000|P1|R1|old|1|dog|dog.jpg|800|600|100|100|400|300|Fixation|210|3|300|200
500000|P1|R1|old|2|dog|dog.jpg|800|600|100|100|400|300|Fixation|210|3|300|200
600000|P1|R1|old|3|dog|dog.jpg|800|600|100|100|400|300|Fixation|210|3|300|200
"""
)

PRO_LAB_FRACTIONS = tabs(
    "Presented Media name|Original Media width [px]|Original Media height [px]|Eye movement type|"
    """Eye movement type index|Fixation point X [MCS norm]|Fixation point Y [MCS norm]
dog.jpg|400|300|Fixation|1|0,250|0,5
"""
)

STUDIO_3 = tabs(
    "ParticipantName|MediaName|MediaWidth|MediaHeight|FixationIndex|GazeEventType|"
    """GazeEventDuration|FixationPointX (MCSpx)|FixationPointY (MCSpx)|
P1|http://example.org/a|1000|2000|1|Fixation|200|10|1900|
P1|http://example.org/a|1000|3000|2|Fixation|100|||
P1|http://example.org/a|1000|3000|3|Fixation|300|20|2900|
"""
)

STUDIO_2 = tabs("""Data properties:

Subject: P7
Screen resolution: 1280 x 1024

FixationIndex|Timestamp|FixationDuration|MappedFixationPointX|MappedFixationPointY|
4|100|200|50|60|
5|320|100|70|80|
""")

SMI_EVENTS = """[BeGaze]
Subject:\tS2

Table Header for Fixations:
Event Type,Trial,Number,Start,End,Duration,Location X,Location Y,Image

Table Header for Saccades:
Event Type,Trial,Number,Start,End,Duration,Start Loc.X,Start Loc.Y,End Loc.X,End Loc.Y,Amplitude

UserEvent,1,1,1000000,# Message: cat.jpg
Fixation L,1,1,1010000,1210000,200000,10.5,20,-
Fixation R,1,1,1010000,1210500,200500,11.5,21,-
Saccade R,1,1,1210500,1240000,29500,1,2,3,4,5
UserEvent,1,2,1220000,# Message: UE-keypress a
Fixation R,1,2,1240000,1340000,100000,50,60,-
"""

SMI_TABLE = tabs(
    "Trial|Stimulus|Participant|Category|Eye L/R|Event Start Trial Time [ms]|Event Duration [ms]|"
    """Fixation Position X [px]|Fixation Position Y [px]
Trial001|cat.jpg|P1|Fixation|Left|4|200|9|9
Trial001|cat.jpg|P1|Saccade|Right|204|20|-|-
Trial001|cat.jpg|P1|Visual Intake|Right|4|200.5|11.5|21
"""
)

GAZEPOINT = """MEDIA_ID,MEDIA_NAME,CNT,FPOGX,FPOGY,FPOGS,FPOGD,FPOGID,FPOGV,
0,shelf,0,0.1,0.1,0.05,0.1,2,1,
0,shelf,1,0.2,0.2,0.05,0.15,2,1,
0,shelf,2,0.25,0.5,0.05,0.2,2,1,
0,shelf,3,0.9,0.9,0.05,0.2,2,0,
1,street,0,0.5,0.75,0.01,0.1,2,1,
"""

PUPIL_CORE = """world_index,fixation_id,duration,norm_pos_x,norm_pos_y,on_surf
1,0,200,0.2,0.25,True
2,0,200,0.3,0.25,True
3,1,100,1.5,0.5,False
4,2,300,0.5,0.75,True
"""

_CLOUD = "section id,recording id,fixation id,start timestamp [ns],duration [ms],"
PUPIL_CLOUD = (
    _CLOUD
    + "fixation detected on surface,fixation x [normalized],fixation y [normalized]\n"
    + "s,r,1,1.7E+18,140,TRUE,0.25,0.75\ns,r,2,1.7E+18,90,FALSE,,\n"
)
PUPIL_CAMERA = _CLOUD + "fixation x [px],fixation y [px]\ns,r,1,1.7E+18,140,800,600\n"
PUPIL_REFERENCE = (
    _CLOUD
    + "fixation detected in reference image,fixation x [px],fixation y [px]\n"
    + "s,r,1,1.7E+18,140,True,80,60\n"
)

COCO = json.dumps(
    [
        {"name": "1.jpg", "subject": 2, "task": "cup", "bbox": [1, 2, 3, 4], "split": "train"}
        | {"X": [840, 10.5, 1700], "Y": [525, 20, 30], "T": [250, 100]},
        {"name": "2.jpg", "subject": 2, "task": "cup", "X": [840], "Y": [525], "T": [90, 80]},
    ]
)

VOC = tabs("""t|d|a|x|y|e
1000|3|7|640|512|F
3000|3|7|642|514|F
5000|3|7|300|300|S
7000|3|7|128|128|F
""")

SAMPLES = {
    "p1.asc": ASC,
    "report.xls": DATA_VIEWER,
    "pro-lab.tsv": PRO_LAB,
    "fractions.tsv": PRO_LAB_FRACTIONS,
    "studio-3.tsv": STUDIO_3,
    "studio-2.tsv": STUDIO_2,
    "events.txt": SMI_EVENTS,
    "smi-table.txt": SMI_TABLE,
    "User 3_all_gaze.csv": GAZEPOINT,
    "fixations_on_surface_Wall.csv": PUPIL_CORE,
    "cloud.csv": PUPIL_CLOUD,
    "reference.csv": PUPIL_REFERENCE,
    "emhmm.csv": "SubjectID,TrialID,FixX,FixY,FixD\n1,1,10,20,200\n1,2,30,40,100\n",
    "sub-01.tsv": tabs("start_x|start_y|duration\n10|20|0.25\n30|40|12\n"),
    "coco.json": COCO,
    "015_2010_006088.jpg.txt": VOC,
}

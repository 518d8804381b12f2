# A narrow way between two death zones.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: -1, y: 0, z: 4}
      rotations: [0]
    - !Item
      name: DeathZone
      positions:
      - !Vector3 {x: 12, y: 0, z: 21}
      - !Vector3 {x: 34, y: 0, z: 21}
      rotations: [0, 0]
      sizes:
      - !Vector3 {x: 23.9, y: 0, z: 14}
      - !Vector3 {x: 11.9, y: 0, z: 14}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: -1, y: 0, z: 36}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
